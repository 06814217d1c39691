"""A camera as the user describes it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from gaitwatch.sources.address import (
    ANY_FILE,
    device_index,
    is_file_label,
    is_stream,
    safe_label,
    shown,
)
from gaitwatch.sources.source import Source
from gaitwatch.support.errors import UsageError
from gaitwatch.support.text import MOST_NAME_CHARACTERS, clean_name, numbered, printable
from gaitwatch.support.toml import Strict, validated

ROOM_FOR_A_NUMBER = len(" (999)")
Fraction = Annotated[float, Field(ge=0, le=1)]


def _name(name: str) -> str:
    try:
        return clean_name(safe_label(name))
    except UsageError as error:
        raise ValueError(str(error)) from None


def _text(source: object) -> object:
    return str(source) if type(source) is int else source


def _is_file(source: str) -> bool:
    return not is_stream(source) and device_index(source) is None


def _name_of(source: str) -> str:
    if (index := device_index(source)) is not None:
        return f"camera {index}"
    if is_stream(source):
        return shown(source)
    # `forget` knows a file's name, which may spell a person's, only by its ending.
    name = printable(Path(shown(source)).name)[ROOM_FOR_A_NUMBER - MOST_NAME_CHARACTERS :]
    return name if is_file_label(name) else ANY_FILE


class Camera(Strict):
    name: Annotated[str, AfterValidator(_name)]
    source: Annotated[str, BeforeValidator(_text), Field(min_length=1, repr=False)]
    zone: list[tuple[Fraction, Fraction]] = []
    rotate: Literal[0, 90, 180, 270] = 0
    aspect: str | None = Field(default=None, pattern=r"^[0-9.]+:[0-9.]+$")
    fps: float | None = Field(default=None, ge=1, le=1000)
    username: str | None = Field(default=None, repr=False)
    password: str | None = Field(default=None, repr=False)
    certificate: str | None = None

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
