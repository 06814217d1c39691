"""The packed dataset: aligned silhouettes in one flat file, so that none need fit in memory."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from gaitwatch.segmenting import HEIGHT, WIDTH
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.files import OWNER_FILE, OWNER_FOLDER, replacing

FRAMES, INDEX = "frames.u8", "index.json"
TRAINED_ON = "people.json"  # In a model's folder: the labels of the people whom it learnt from


@dataclass(frozen=True, slots=True)
class Label:
    person: str
    condition: str  # Such as nm-01
    view: float | None  # Degrees: 0 towards the camera, 90 walking to the picture's left
    fps: float


def write_packed(
    folder: Path, walks: Iterable[tuple[Label, Array]], skipped: Counter[str] | None = None
) -> None:
    """`skipped` is read once `walks` is spent. The index comes last: it marks a whole dataset."""
    folder.mkdir(parents=True, exist_ok=True, mode=OWNER_FOLDER)
    (folder / INDEX).unlink(missing_ok=True)
    (folder / FRAMES).touch(mode=OWNER_FILE)
    rows = []
    with (folder / FRAMES).open("wb") as file:
        for label, frames in walks:
            file.write(frames.tobytes())
            rows.append(asdict(label) | {"frames": len(frames)})
    if not rows:
        raise GaitwatchError("No walk was found. Check the folder and its --layout.")
    with replacing(folder / INDEX) as partial:
        partial.write_text(json.dumps({"walks": rows, "skipped": skipped or {}}), encoding="utf-8")


class Packed:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            index = json.loads((folder / INDEX).read_text(encoding="utf-8"))
            self._starts = np.cumsum([0, *(row.pop("frames") for row in index["walks"])])
            self.labels = [Label(**row) for row in index["walks"]]
            self.skipped: dict[str, int] = index["skipped"]
            if (folder / FRAMES).stat().st_size != self._starts[-1] * HEIGHT * WIDTH:
                raise ValueError("the frames are incomplete")
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise GaitwatchError(
                f"{folder} is not a whole packed dataset. If it is raw, name its layout."
            ) from error

    def __len__(self) -> int:
        return len(self.labels)

    def walk(self, number: int) -> Array:
        """(frames, 64, 44) uint8, read from disk."""
        start, end = (int(n) * HEIGHT * WIDTH for n in self._starts[number : number + 2])
        flat = np.fromfile(self.folder / FRAMES, np.uint8, end - start, offset=start)
        return flat.reshape(-1, HEIGHT, WIDTH)


class InMemory:
    """The same interface, for walks that must not be written down."""

    def __init__(self, walks: Iterable[tuple[Label, Array]]) -> None:
        self._walks = list(walks)
        self.labels = [label for label, _ in self._walks]

    def __len__(self) -> int:
        return len(self.labels)

    def walk(self, number: int) -> Array:
        return self._walks[number][1]


Dataset = Packed | InMemory
