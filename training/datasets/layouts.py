"""Where each dataset keeps its walks, and what their paths say about them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from gaitwatch.gallery.packed import Label
from gaitwatch.sources.people_folder import read_people_folder

FPS = 25.0
CASIA_A_VIEWS = {"00": 90.0, "45": 45.0, "90": 0.0}  # Its 00 is the side, unlike CASIA-B's.
CASIA_B_CONDITIONS = [
    f"{kind}-{n:02d}"
    for kind, count in (("nm", 6), ("bg", 2), ("cl", 2))
    for n in range(1, count + 1)
]
CASIA_B_VIEWS = list(range(0, 181, 18))
OU_MVLP_VIEWS = [*range(0, 91, 15), *range(180, 271, 15)]

Entry = tuple[Label, Path]


@dataclass(frozen=True)
class Layout:
    find: Callable[[Path], Iterator[Entry]]
    walks_each: int | None  # How many walks a complete person has, if that is fixed


def _matching(root: Path, glob: str, pattern: str) -> Iterator[tuple[re.Match[str], Path]]:
    for path in sorted(root.glob(glob)):
        if match := re.fullmatch(pattern, path.relative_to(root).as_posix()):
            yield match, path


def _casia_a(root: Path) -> Iterator[Entry]:
    for m, path in _matching(root, "*/*", r"([^.].*)/(00|45|90)_(\d)"):
        yield Label(m[1], f"walk-{m[3]}", CASIA_A_VIEWS[m[2]], FPS), path


def _casia_b(root: Path) -> Iterator[Entry]:
    for m, path in _matching(root, "*/*/*", r"(\d+)/((?:nm|bg|cl)-\d\d)/(\d+)"):
        yield Label(m[1], m[2], float(m[3]), FPS), path


def _casia_c(root: Path) -> Iterator[Entry]:
    for m, path in _matching(root, "*/*", r"(\d+)/(f[nqsb]\d\d)"):
        yield Label(m[1], m[2], 90.0, FPS), path


def _ou_mvlp(root: Path) -> Iterator[Entry]:
    for m, path in _matching(root, "Silhouette_*/*", r"Silhouette_(\d+)-(\d\d)/(\d+)"):
        yield Label(m[3], m[2], float(m[1]), FPS), path


def _opengait(root: Path) -> Iterator[Entry]:
    for m, path in _matching(root, "*/*/*/*.pkl", r"([^/]+)/([^/]+)/([^/]+)/[^.].*"):
        yield Label(m[1], m[2], float(m[3]) if m[3].isdecimal() else None, FPS), path


def _folders(root: Path) -> Iterator[Entry]:
    for name, clips in read_people_folder(root).clips.items():
        for clip in clips:
            view = re.search(r"view(\d{1,3})", clip.name)
            yield Label(name, clip.name, float(view[1]) if view else None, FPS), clip


LAYOUTS = {
    "casia-a": Layout(_casia_a, 12),
    "casia-b": Layout(_casia_b, len(CASIA_B_CONDITIONS) * len(CASIA_B_VIEWS)),
    "casia-c": Layout(_casia_c, 10),
    "ou-mvlp": Layout(_ou_mvlp, 2 * len(OU_MVLP_VIEWS)),
    "opengait": Layout(_opengait, None),
    "folders": Layout(_folders, None),
}
