"""When to search a whole frame for people. An empty, still scene costs no inference."""

from collections.abc import Sequence

import cv2
import numpy as np

from gaitwatch.sources.frame import Frame
from gaitwatch.support.arrays import Array

# Seconds between searches:
SEARCH_S = 0.55  # while someone is lost, or something moves that no track explains;
HURRIED_SEARCH_S = 0.25  # while that something is large, so that someone near is being missed;
FIRST_SEARCH_S = 0.15  # with nobody in view yet, so that a walk is caught from its start;
ROUTINE_SEARCH_S = 1.8  # with people in view and nothing amiss, for whoever hides beside them.
MUCH_MOTION = 0.002  # Of the picture
MOTION_LEVEL, MOTION_PIXELS = 14, 6  # Grey levels, and how many thumbnail pixels must change so
LIMB_ROOM = np.array((-0.25, -0.08, 0.25, 0.08))  # Body heights around a box that its person stirs
Window = tuple[slice, slice]  # Rows and columns of a thumbnail


def stirred_window(frame: Frame, box: Array) -> Window:
    """The part of the frame's thumbnail that a person may change."""
    scale = np.array(frame.thumbnail.shape[::-1] * 2) / (frame.size * 2)
    stirred = box + (box[3] - box[1]) * LIMB_ROOM
    left, top, right, bottom = (stirred * scale).clip(0).astype(int).tolist()
    return slice(top, bottom + 1), slice(left, right + 1)


class Searches:
    def __init__(self, frame: Frame) -> None:
        """Begin with a search of this frame."""
        self._searched_at = frame.time
        self._reference = frame.thumbnail
        self._explained = np.zeros_like(frame.thumbnail)  # Where tracks have been since

    def _unexplained_pixels(self, frame: Frame, stirred: Sequence[Window]) -> int:
        for window in stirred:
            self._explained[window] = 255
        change = cv2.subtract(cv2.absdiff(frame.thumbnail, self._reference), self._explained)
        return int(np.count_nonzero(change > MOTION_LEVEL))

    def is_due(self, frame: Frame, stirred: Sequence[Window], someone_is_lost: bool) -> bool:
        moved = self._unexplained_pixels(frame, stirred)
        amiss = moved >= MOTION_PIXELS or someone_is_lost
        if not stirred:
            wait = FIRST_SEARCH_S if amiss else np.inf
        elif moved > MUCH_MOTION * frame.thumbnail.size:
            wait = HURRIED_SEARCH_S
        else:
            wait = SEARCH_S if amiss else ROUTINE_SEARCH_S
        return frame.time - self._searched_at >= wait
