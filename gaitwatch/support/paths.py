"""Where the product keeps things."""

import os
from pathlib import Path

import platformdirs

ASSETS = Path(__file__).parents[1] / "assets"


def home() -> Path:
    """The folder of the gallery and the settings."""
    chosen = os.environ.get("GAITWATCH_HOME") or platformdirs.user_data_dir("gaitwatch")
    return Path(chosen).expanduser()


def cache(*parts: str) -> Path:
    """A folder for what can be made again."""
    folder = platformdirs.user_cache_path("gaitwatch").joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
