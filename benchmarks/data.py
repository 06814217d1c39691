"""The real data that tests and benchmarks use. It is for evaluation only, and never committed."""

import os
import subprocess
import sys
import tarfile
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from gaitwatch.support import paths

SHARED = Path(os.environ.get("GAITWATCH_SHARED") or Path(__file__).parents[2] / "shared").resolve()
KTH, CROWD = SHARED / "data" / "kth", SHARED / "data" / "crowd"
PETS, STREET = CROWD / "pets09-s2l1.avi", CROWD / "adl-rundle-6.mp4"
WEIGHTS = SHARED / "models" / "yolov8n-seg.pt"


def unpacked(archive: str) -> Path:
    """An archive's one folder, unpacked into the cache."""
    cache = paths.cache("datasets")
    target = cache / Path(archive).name.removesuffix(".tar.xz")
    if not target.exists():
        with (
            TemporaryDirectory(dir=cache) as folder,
            tarfile.open(SHARED / "data" / archive) as file,
        ):
            file.extractall(folder, filter="data")
            next(Path(folder).iterdir()).rename(target)
    return target


def use_shared_weights() -> None:
    if WEIGHTS.exists():
        os.environ.setdefault("GAITWATCH_YOLO", str(WEIGHTS))


def command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "gaitwatch", *map(str, arguments)]


def gaitwatch(home: Path | str, *arguments: object) -> str:
    """Run the command line on a gallery, and return what it printed."""
    env = os.environ | {"GAITWATCH_HOME": str(home)}
    done = subprocess.run(command(*arguments), env=env, capture_output=True, text=True, check=False)
    if done.returncode and not done.stdout:
        raise RuntimeError(done.stderr)
    return done.stdout


def print_table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    header = list(header)
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
