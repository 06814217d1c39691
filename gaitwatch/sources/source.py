"""Where pictures come from, and what the user knows of them that they do not say themselves."""

import re
from dataclasses import dataclass, field

from gaitwatch.sources.address import shown
from gaitwatch.support.errors import UsageError

TURNS = (0, 90, 180, 270)  # Degrees
LEAST_FPS, MOST_FPS = 1, 1000
MOST_ASPECT = 8  # The longer side over the shorter. A panorama is 32:9.
_NUMBER = r"([0-9]{1,5}(?:\.[0-9]{1,5})?)"


def checked_turn(degrees: int) -> int:
    if degrees not in TURNS:
        raise UsageError("The picture can be turned by 90, 180 or 270 degrees, clockwise.")
    return degrees


def checked_rate(fps: float) -> float:
    if not LEAST_FPS <= fps <= MOST_FPS:
        raise UsageError(f"A frame rate must lie between {LEAST_FPS} and {MOST_FPS}.")
    return fps


def aspect_ratio(aspect: str) -> float:
    """Width over height."""
    sides = re.fullmatch(f"{_NUMBER}:{_NUMBER}", aspect)
    width, height = map(float, sides.groups()) if sides else (0.0, 0.0)
    if not 0 < max(width, height) <= MOST_ASPECT * min(width, height):
        raise UsageError(
            "Give the picture's shape as its width and height, such as 16:9 or 4:3. "
            f"Neither can be more than {MOST_ASPECT} times the other."
        )
    return width / height


def checked_aspect(aspect: str) -> str:
    aspect_ratio(aspect)
    return aspect


def fingerprint(text: str) -> str:
    """A SHA-256 fingerprint as browsers and OpenSSL print it, in plain hexadecimal."""
    digits = re.sub(r"[:\s]", "", text).lower()
    if not re.fullmatch("[0-9a-f]{64}", digits):
        raise UsageError("Give the certificate's SHA-256 fingerprint: 64 hexadecimal digits.")
    return digits


@dataclass(frozen=True)
class Source:
    address: str = field(repr=False)  # A file, a folder, a stream's URL or a camera's number
    rotate: int = 0  # Degrees clockwise
    aspect: str | None = None  # The true shape of the whole picture once it is upright, as W:H
    fps: float | None = None  # For a source with no clock of its own
    username: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)
    certificate: str | None = None  # The SHA-256 fingerprint of the one certificate to trust

    def __post_init__(self) -> None:
        checked_turn(self.rotate)
        if self.aspect is not None:
            checked_aspect(self.aspect)
        if self.fps is not None:
            checked_rate(self.fps)
        if self.certificate:
            object.__setattr__(self, "certificate", fingerprint(self.certificate))

    @property
    def name(self) -> str:
        """As messages may give it."""
        return shown(self.address)
