"""Where the product keeps things."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs

ASSETS = Path(__file__).parents[1] / "assets"


def home() -> Path:
    """The folder of the gallery and the settings."""
    return Path(
        os.environ.get("GAITWATCH_HOME") or platformdirs.user_data_dir("gaitwatch")
    ).expanduser()


def cache(*parts: str) -> Path:
    """A folder for what can be made again."""
    folder = platformdirs.user_cache_path("gaitwatch").joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield an owner-only file to write. It becomes `path` only once it is whole."""
    if not path.parent.is_dir():
        raise FileNotFoundError(2, "No such folder", str(path.parent))
    with TemporaryDirectory(dir=path.parent, prefix=".gaitwatch-") as folder:
        partial = Path(folder) / path.name
        partial.touch(mode=0o600)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
