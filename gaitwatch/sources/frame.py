"""A timed picture, and sampling by timestamp."""

from collections.abc import Callable

import cv2

from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError

MOST_SIDE = 8192  # Pixels
MOST_PIXELS = 8192 * 4320
THUMBNAIL_SIDE = 160
EARLY_S = 0.021  # A frame this near its turn takes it, so that jitter does not skip one.


def check_size(width: int, height: int, name: object) -> None:
    if max(width, height) > MOST_SIDE or width * height > MOST_PIXELS:
        raise GaitwatchError(
            f"{name}: frames of {width}×{height} are past the limit of 8192×4320. Scale it down."
        )


def thumbnail_of(picture: Array) -> Array:
    """A small grey copy, in which each pixel averages four samples to calm sensor noise."""
    scale = THUMBNAIL_SIDE / max(picture.shape[:2])
    width, height = (max(1, round(side * scale)) for side in picture.shape[1::-1])
    samples = cv2.resize(picture, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST)
    small = cv2.resize(samples, (width, height), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(small, cv2.COLOR_BGR2GRAY) if small.ndim == 3 else small


class Frame:
    """Upright, with square pixels. The colour picture is made only if something asks for it."""

    def __init__(
        self, time: float, size: tuple[int, int], thumbnail: Array, make: Callable[[], Array]
    ) -> None:
        self.time = time  # Seconds from the source's first frame
        self.size = size  # Width, height
        self.thumbnail = thumbnail
        self._make = make
        self._image: Array | None = None
        self.after_break = False  # A seek, a loop or a reconnection came before it.

    @staticmethod
    def of(time: float, image: Array) -> "Frame":
        return Frame(time, (image.shape[1], image.shape[0]), thumbnail_of(image), lambda: image)

    @property
    def image(self) -> Array:
        """(height, width, 3) BGR."""
        if self._image is None:
            self._image = self._make()
        return self._image


class Sampler:
    """Picks frames at a steady rate, whatever rate they come at."""

    def __init__(self, fps: float) -> None:
        self._step, self._due = 1 / fps, -1e9

    def wants(self, time: float) -> bool:
        if self._due - 2 * self._step < time < self._due - min(EARLY_S, self._step / 4):
            return False
        on_time = abs(time - self._due) < self._step
        self._due = (self._due if on_time else time) + self._step
        return True
