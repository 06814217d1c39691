"""Where pictures come from, and what the user knows of them that they do not say themselves."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Source:
    address: str = field(repr=False)  # A file, a folder, a stream's URL or a camera's number
    rotate: int = 0  # Degrees clockwise
    aspect: str | None = None  # The true shape of the whole picture, as W:H
    fps: float | None = None  # For a source with no clock of its own
    username: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)
    certificate: str | None = None  # The SHA-256 fingerprint of the one certificate to trust
