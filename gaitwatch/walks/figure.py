"""What a walk's silhouettes show of how it was filmed: which way up, and in what proportions."""

from collections.abc import Sequence
from statistics import median

import cv2
import numpy as np

from gaitwatch.segmenting import HEIGHT, WIDTH
from gaitwatch.support.arrays import Array
from gaitwatch.tracking.reasons import Reason

MOST_FRAMES = 30  # Two or three strides say all there is to say.
TOP, BOTTOM = slice(0, 20), slice(44, 64)  # Rows: head and shoulders, and shins
UPPER, LOWER = slice(10, 32), slice(32, 54)  # Trunk, and thighs
HEAD = slice(2, 7)

# From the side the legs move most, and from the front the trunk is widest. Together these give
# about 10 from the side and 4 from the front, and the inverse for a picture that is upside down.
LEAST_UPRIGHTNESS = 0.6

# Breadth is the geometric mean of the body's and the head's widths, in a silhouette's pixels. It
# hardly changes with the view: it lies between 9 and 11 for most people of KTH, PETS and CASIA-B.
THIN, FAR_TOO_THIN = 8.5, 6.3  # A 16:9 picture stored as 4:3 gives 8, and a halved one 5.8.
WIDE = 12.3  # A 4:3 picture stored as 16:9 gives 13, and so does looking down at 45°.
STEEP, FAR_TOO_STEEP = 14.5, 19.0  # Looking down at 60° gives 17, and at 70° over 20.


def _row_sums(rows: Array) -> Array:
    """(frames, 64), from the rows of all frames one below another."""
    return cv2.reduce(rows, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).reshape(-1, HEIGHT)


class Figure:
    def __init__(self, silhouettes: Sequence[Array]) -> None:
        frames = np.array(silhouettes[-MOST_FRAMES:])
        rows = frames.reshape(-1, WIDTH)
        widths = _row_sums(rows).mean(axis=0) / 255 + 1e-3
        changes = _row_sums(cv2.absdiff(rows[HEIGHT:], rows[:-HEIGHT]))  # From frame to frame
        # By the median, since a head that is missed in a few frames is a great change too.
        top = median(changes[:, TOP].sum(axis=1).tolist()) + 1
        bottom = median(changes[:, BOTTOM].sum(axis=1).tolist()) + 1
        taper = widths[UPPER].sum() / widths[LOWER].sum()
        self.uprightness = float(bottom / top * taper**2)
        self.breadth = float(np.sqrt(widths.mean() * widths[HEAD].mean()))

    @property
    def is_upside_down(self) -> bool:
        return self.uprightness < LEAST_UPRIGHTNESS

    @property
    def is_distorted(self) -> bool:
        """Beyond anyone's own build."""
        return not FAR_TOO_THIN < self.breadth < FAR_TOO_STEEP

    @property
    def oddity(self) -> Reason | None:
        """It may be this person's own build. In walker after walker, it is the camera's."""
        if self.breadth > WIDE:
            return Reason.TOO_STEEP if self.breadth > STEEP else Reason.TOO_WIDE
        return Reason.TOO_THIN if self.breadth < THIN else None
