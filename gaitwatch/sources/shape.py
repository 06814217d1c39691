"""Putting a picture upright and in its true shape, by its tags and by what the user says."""

from dataclasses import dataclass

import cv2

from gaitwatch.sources.frame import Frame, check_size
from gaitwatch.sources.source import Source, aspect_ratio
from gaitwatch.support.arrays import Array

# Recorders of analogue cameras keep every other column or row, and seldom say so. These sizes
# are used for nothing else. Each has its true width over height.
HALVED_SIZES = {
    (960, 1080): 16 / 9,  # 1080N
    (944, 1080): 16 / 9,
    (960, 1088): 16 / 9,
    (1280, 1440): 16 / 9,  # 4M-N
    (1344, 1520): 16 / 9,
    (1440, 1620): 16 / 9,  # 5M-N
    (1296, 1944): 4 / 3,
    (1280, 1944): 4 / 3,
    (1920, 2160): 16 / 9,  # 4K-N
    (352, 576): 4 / 3,  # Half D1
    (352, 480): 4 / 3,
    (704, 288): 4 / 3,  # 2CIF
    (704, 240): 4 / 3,
}


@dataclass(frozen=True)
class Turn:
    """Any of the eight ways in which a picture can lie: transposed first, then mirrored."""

    transposed: bool = False
    left_right: bool = False
    top_bottom: bool = False

    def then(self, degrees: int) -> "Turn":
        """Followed by a clockwise turn."""
        if not degrees:
            return self
        quarter = Turn(not self.transposed, not self.top_bottom, self.left_right)
        return quarter.then(degrees - 90)

    def of(self, picture: Array) -> Array:
        if self.transposed:
            picture = cv2.transpose(picture)
        if self.left_right and self.top_bottom:
            return cv2.flip(picture, -1)
        if self.left_right or self.top_bottom:
            return cv2.flip(picture, int(self.left_right))
        return picture


UNTURNED = Turn()


class Shape:
    """What is done to each of a source's pictures of one stored size."""

    def __init__(
        self, source: Source, stored: tuple[int, int], tag: Turn = UNTURNED, pixel: float = 1.0
    ) -> None:
        """`tag` and `pixel`, a pixel's width over its height, are what the file itself says."""
        self.stored = width, height = stored
        self.turn = tag.then(source.rotate)
        self.note = ""
        ratio = pixel * width / height
        if source.aspect:
            upright = aspect_ratio(source.aspect)
            ratio = 1 / upright if self.turn.transposed else upright
        elif pixel == 1 and stored in HALVED_SIZES:
            ratio = HALVED_SIZES[stored]
            self.note = (
                f"{source.name}: {width}×{height} is a recorder's halved size, so it is stretched "
                "to its true shape. If that is wrong, give the shape with --aspect."
            )
        # Whichever side is too short is stretched, so that no detail is lost.
        self._stretched = max(width, round(height * ratio)), max(height, round(width / ratio))
        self.size = self._stretched[::-1] if self.turn.transposed else self._stretched
        check_size(*self.size, source.name)

    def of(self, picture: Array) -> Array:
        if picture.shape[1::-1] != self._stretched:
            picture = cv2.resize(picture, self._stretched)
        return self.turn.of(picture)


def corrected(source: Source, picture: Array) -> Array:
    """For a picture that comes with no tags."""
    return Shape(source, (picture.shape[1], picture.shape[0])).of(picture)


def turned(frame: Frame, degrees: int) -> Frame:
    return Frame.of(frame.time, UNTURNED.then(degrees).of(frame.image))
