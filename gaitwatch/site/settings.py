"""The one settings file, shared by the window and the command line."""

from pathlib import Path
from typing import Annotated, Literal

import tomlkit
from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from gaitwatch.support import paths
from gaitwatch.support.errors import UsageError
from gaitwatch.support.text import clean_name, name_key
from gaitwatch.support.toml import Strict, read_toml, validated

FILE_NAME = "settings.toml"
Fraction = Annotated[float, Field(ge=0, le=1)]


def _name(name: str) -> str:
    try:
        return clean_name(name)
    except UsageError as error:
        raise ValueError(str(error)) from None


class Camera(Strict):
    name: Annotated[str, AfterValidator(_name)]
    source: Annotated[
        str, BeforeValidator(lambda v: str(v) if type(v) is int else v), Field(min_length=1)
    ]
    zone: list[tuple[Fraction, Fraction]] = []

    @field_validator("zone")
    @classmethod
    def _is_polygon(cls, zone: list[tuple[float, float]]) -> list[tuple[float, float]]:
        if 0 < len(zone) < 3:
            raise ValueError("a zone needs at least three corners")
        return zone

    def anchored(self) -> "Camera":
        """With a file's full path, so that it is found from any folder."""
        is_file = "://" not in self.source and not self.source.isdigit()
        source = str(Path(self.source).absolute()) if is_file else self.source
        return self.model_copy(update={"source": source})


class Mqtt(Strict):
    host: str = Field(min_length=1)
    port: int = Field(default=1883, ge=1, le=65535)
    username: str | None = None
    password: str | None = None
    tls: bool = False
    topic: str = Field(default="gaitwatch", pattern=r"^[^+#$\x00][^+#\x00]*$")


class Settings(Strict):
    segmenter: Literal["yolo", "motion"] = "yolo"
    device: Literal["auto", "cpu", "cuda", "tensorrt"] = "auto"
    yolo: str | None = None
    threshold: float | None = Field(default=None, gt=0, lt=1)
    retention_days: float = Field(default=30, gt=0)
    blur_strangers: bool = False  # In the window. Saved video has its own switch.
    alert_strangers: bool = False
    cameras: list[Camera] = []
    mqtt: Mqtt | None = None

    @field_validator("cameras")
    @classmethod
    def _named_apart(cls, cameras: list[Camera]) -> list[Camera]:
        if len({name_key(camera.name) for camera in cameras}) < len(cameras):
            raise ValueError("two cameras have the same name")
        return cameras


def load_settings(home: Path) -> Settings:
    path = home / FILE_NAME
    return validated(Settings, read_toml(path), path) if path.exists() else Settings()


def change_settings(home: Path, **changes: object) -> Settings:
    """Change some keys, keeping the others and the user's comments. None removes a key."""
    path = home / FILE_NAME
    settings = validated(Settings, load_settings(home).model_dump() | changes, "Settings")
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    values = settings.model_dump(mode="json", exclude_defaults=True)
    for key in changes:
        if key in values:
            document[key] = values[key]
        else:
            document.pop(key, None)
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    with paths.replacing(path) as partial:
        partial.write_text(tomlkit.dumps(document), encoding="utf-8")
    return settings
