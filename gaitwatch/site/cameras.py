"""A camera as the user describes it."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from gaitwatch.sources.address import (
    ANY_FILE,
    is_device,
    is_file_label,
    is_stream,
    safe_label,
    shown,
)
from gaitwatch.sources.source import Source, checked_aspect, checked_rate, checked_turn, fingerprint
from gaitwatch.support.errors import UsageError
from gaitwatch.support.text import MOST_NAME_CHARACTERS, clean_name, numbered, printable
from gaitwatch.support.toml import Strict, validated

ROOM_FOR_A_NUMBER = len(" (999)")
Fraction = Annotated[float, Field(ge=0, le=1)]


def _by(check: Callable[[Any], object]) -> AfterValidator:
    """The check that the command line makes, as one of a key in the settings."""

    def validate(value: object) -> object:
        try:
            return check(value)
        except UsageError as error:
            raise ValueError(str(error)) from None

    return AfterValidator(validate)


def _name(name: str) -> str:
    return clean_name(safe_label(name))


def _text(source: object) -> object:
    return str(source) if type(source) is int else source


def _is_file(source: str) -> bool:
    return not is_stream(source) and not is_device(source)


def _name_of(source: str) -> str:
    if is_device(source):  # A link keeps its own name, whichever number it leads to.
        return f"camera {Path(source).name.removeprefix('video')}"
    if is_stream(source):
        return shown(source)
    # `forget` knows a file's name, which may spell a person's, only by its ending.
    name = printable(Path(shown(source)).name)[ROOM_FOR_A_NUMBER - MOST_NAME_CHARACTERS :]
    return name if is_file_label(name) else ANY_FILE


class Camera(Strict):
    name: Annotated[str, _by(_name)]
    source: Annotated[str, BeforeValidator(_text), Field(min_length=1, repr=False)]
    zone: list[tuple[Fraction, Fraction]] = []
    rotate: Annotated[int, _by(checked_turn)] = 0
    aspect: Annotated[str, _by(checked_aspect)] | None = None
    fps: Annotated[float, _by(checked_rate)] | None = None
    username: Annotated[str | None, BeforeValidator(_text), Field(repr=False)] = None
    password: Annotated[str | None, BeforeValidator(_text), Field(repr=False)] = None
    certificate: Annotated[str, _by(fingerprint)] | None = None

    @field_validator("zone")
    @classmethod
    def _is_polygon(cls, zone: list[tuple[float, float]]) -> list[tuple[float, float]]:
        if 0 < len(zone) < 3:
            raise ValueError("a zone needs at least three corners")
        return zone

    @staticmethod
    def unnamed(source: str, taken: Iterable[str]) -> "Camera":
        """For a source that was given without a name."""
        name = _name_of(source)[: MOST_NAME_CHARACTERS - ROOM_FOR_A_NUMBER]
        return Camera(name=numbered(name, taken), source=source)

    def corrected(self, **keys: object) -> "Camera":
        """With those of the keys that are not None."""
        given = {key: value for key, value in keys.items() if value is not None}
        return validated(Camera, self.model_dump() | given, self.name)

    def described(self) -> Source:
        return Source(self.source, **self.model_dump(exclude={"name", "source", "zone"}))

    def own_scene(self, saved: bool) -> str:
        """A file that is given once has none: two files called door.mp4 need not be of one door."""
        named_after_it = is_file_label(self.name) or self.name.startswith(ANY_FILE)
        return "" if _is_file(self.source) and named_after_it and not saved else self.name

    def anchored(self) -> "Camera":
        """With a file's full path, so that it is found from any folder."""
        source = str(Path(self.source).absolute()) if _is_file(self.source) else self.source
        return self.model_copy(update={"source": source})


def camera_for(source: str, saved: Sequence[Camera], taken: Iterable[str] = ()) -> Camera:
    """A source that is a saved camera's name or source is that camera, with all its keys."""
    if not source.strip():
        raise UsageError("--camera is empty. Give a number, a URL or a file.")
    new = Camera.unnamed(source, [*(camera.name for camera in saved), *taken])
    address = new.anchored().source
    return next((c for c in saved if source == c.name or address == c.anchored().source), new)
