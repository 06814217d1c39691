"""CASIA-B's walks, as the product reads them from folders of silhouettes."""

import importlib.util
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from benchmarks.data import SHARED
from gaitwatch.sources.frame import Sampler
from gaitwatch.support import paths
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.files import replacing
from gaitwatch.walks.folders import mask_walks

FOLDER = SHARED / "data" / "casia-b"
FPS, SAMPLED_FPS = 25, 10
VIEWS = range(0, 181, 18)
FOR_CHOOSING, FOR_REPORTING = range(1, 75), range(75, 125)  # People
MARGIN = 10  # Columns that unpack.py adds on each side


class CasiaWalk(NamedTuple):
    person: str  # Such as 075
    condition: str  # Such as nm-01
    view: int
    silhouettes: Array  # At 10 fps


@cache
def _stored() -> dict[str, Array]:
    return dict(np.load(FOLDER / "silhouettes.npz"))


@cache
def _unpacker() -> Any:
    spec = importlib.util.spec_from_file_location("unpack", FOLDER / "unpack.py")
    assert spec
    module = importlib.util.module_from_spec(spec)
    exec((FOLDER / "unpack.py").read_text(encoding="utf-8"), vars(module))  # Leaves no bytecode.
    return module


@cache
def _piece_starts() -> Array:
    """The frames are coded in pieces, each of which is decoded whole."""
    pieces = np.array_split(np.empty(_stored()["n"].sum(), bool), _unpacker().PIECES)
    return np.cumsum([0, *map(len, pieces)])


@lru_cache(2)
def _piece(number: int) -> Array:
    return _unpacker().decode(_stored()[f"b{number}"], np.diff(_piece_starts())[number])


def _frame(index: int) -> Array:
    piece = int(_piece_starts().searchsorted(index, "right")) - 1
    return _piece(piece)[index - _piece_starts()[piece]]


def _places(frames: int) -> list[int]:
    sampler = Sampler(SAMPLED_FPS)
    return [place for place in range(frames) if sampler.wants(place / FPS)]


def _masks_of(person: str) -> Any:
    """A person's sampled frames as packed bits, by `nm-01/090`. They are decoded only once."""
    path = paths.cache("datasets", "casia-b") / f"{person}.npz"
    if not path.exists():
        names, counts = _stored()["names"], _stored()["n"]
        own = {
            name.partition("/")[2]: np.packbits([_frame(start + p) for p in _places(count)], -1)
            for name, count, start in zip(names, counts, counts.cumsum() - counts, strict=True)
            if name.startswith(person) and count
        }
        with replacing(path) as partial:
            np.savez(partial, **own)
    return np.load(path)


def _read(bits: Array) -> Array | None:
    masks = 255 * np.unpackbits(bits, axis=-1, count=44)
    masks = np.pad(masks, ((0, 0), (0, 0), (MARGIN, MARGIN)))
    places = _places(len(masks) * FPS // SAMPLED_FPS + 1)
    try:
        return mask_walks("CASIA-B", zip(places, masks, strict=False), FPS)[0].silhouettes
    except GaitwatchError:
        return None


def walks(
    people: Iterable[int], conditions: Iterable[str], views: Iterable[int] = VIEWS
) -> Iterator[CasiaWalk]:
    """Those that are missing, or that `enroll` would refuse, are left out."""
    wanted = [(condition, view) for view in views for condition in tuple(conditions)]
    for person in (f"{number:03d}" for number in people):
        with _masks_of(person) as stored:
            for condition, view in wanted:
                name = f"{condition}/{view:03d}"
                if name in stored and (silhouettes := _read(stored[name])) is not None:
                    yield CasiaWalk(person, condition, view, silhouettes)
