"""The one settings file, shared by the window and the command line."""

import time
from pathlib import Path
from typing import Any, Literal

import tomlkit
from pydantic import Field, field_validator

from gaitwatch.site.broker import Mqtt
from gaitwatch.site.cameras import Camera
from gaitwatch.sources.address import is_stream, safe_label
from gaitwatch.support.files import OWNER_FOLDER, replacing
from gaitwatch.support.text import name_key, numbered
from gaitwatch.support.toml import Strict, read_toml, validated

FILE_NAME = "settings.toml"
_TIME = "([01][0-9]|2[0-3]):[0-5][0-9]"


class Alerting(Strict):
    """When alerts about people are given. A dead camera is an alert at any hour."""

    cooldown_minutes: float = Field(default=5, ge=0)  # For one person, or one camera's strangers
    hours: str | None = Field(default=None, pattern=rf"^{_TIME}-{_TIME}$")  # None is all day.
    cameras: list[str] = []  # Empty is all.
    dead_cameras: bool = True
    desktop: bool = True  # Also as a desktop notification, while a window is open

    def covers(self, camera: str, moment: float) -> bool:
        if self.cameras and name_key(camera) not in map(name_key, self.cameras):
            return False
        start, end = (self.hours or "00:00-00:00").split("-")
        now = time.strftime("%H:%M", time.localtime(moment))
        return start <= now < end if start < end else not end <= now < start


class Settings(Strict):
    segmenter: Literal["yolo", "motion"] = "yolo"
    device: Literal["auto", "cpu", "cuda", "tensorrt"] = "auto"
    yolo: str | None = None
    threshold: float | None = Field(default=None, gt=0, lt=1)
    retention_days: float | None = Field(default=None, gt=0)  # None keeps the gallery's own.
    blur_strangers: bool = False  # In the window. Saved video has its own switch.
    theme: Literal["system", "light", "dark"] = "system"
    alert_strangers: bool = False
    alerts: Alerting = Alerting()
    cameras: list[Camera] = []
    mqtt: Mqtt | None = None

    @field_validator("cameras", mode="before")
    @classmethod
    def _without_addresses(cls, cameras: Any) -> Any:
        """Cameras that are named after their addresses stay apart once those are shortened."""
        taken: list[str] = []

        def renamed(camera: Any) -> Any:
            if not (isinstance(camera, dict) and is_stream(str(camera.get("name")))):
                return camera
            taken.append(numbered(safe_label(str(camera["name"])), taken))
            return camera | {"name": taken[-1]}

        return list(map(renamed, cameras)) if isinstance(cameras, list) else cameras

    @field_validator("cameras")
    @classmethod
    def _named_apart(cls, cameras: list[Camera]) -> list[Camera]:
        if len({name_key(camera.name) for camera in cameras}) < len(cameras):
            raise ValueError("two cameras have the same name")
        return cameras


def load_settings(home: Path) -> Settings:
    path = home / FILE_NAME
    return validated(Settings, read_toml(path), path) if path.exists() else Settings()


def chosen_retention(home: Path) -> float | None:
    """The days that the settings file asks for, if it does."""
    return load_settings(home).retention_days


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
    home.mkdir(parents=True, exist_ok=True, mode=OWNER_FOLDER)
    with replacing(path) as partial:
        partial.write_text(tomlkit.dumps(document), encoding="utf-8")
    return settings
