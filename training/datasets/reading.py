"""Reading any layout as a stream of aligned walks, counting what is unusable."""

import json
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from gaitwatch.gallery.packed import Label, Packed
from gaitwatch.segmenting.align import align
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.sources.folder import numbered_images, read_mask
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError, SetupError
from gaitwatch.support.threads import cores
from training.datasets.layouts import LAYOUTS, Entry
from training.datasets.pickles import read_pickle

CASIA_B_SPLITS = {"st": 24, "mt": 62, "lt": 74}  # The last training id
SITE_KEPT_BACK = 3  # One person in so many, for `retrain --use` to judge the model on
CHUNK = 32  # Walks read ahead


def split_people(people: set[str], split: str) -> tuple[set[str], set[str]]:
    """The people to train on, and those to test on."""
    if split == "all":
        return people, people
    if split == "site":
        test = set(sorted(people)[::SITE_KEPT_BACK])
        return people - test, test
    if split in CASIA_B_SPLITS or split == "ou-mvlp":
        if not all(person.isdecimal() for person in people):
            raise GaitwatchError(f"The split {split} needs people with numbers for names.")
        last, step = (10_305, 2) if split == "ou-mvlp" else (CASIA_B_SPLITS[split], 1)
        train = {person for person in people if int(person) in range(1, last + 1, step)}
        return train, people - train
    try:
        sets = json.loads(Path(split).read_text(encoding="utf-8-sig"))
        return people & set(sets["TRAIN_SET"]), people & set(sets["TEST_SET"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise GaitwatchError(
            f"{split} is no split. Give all, site, st, mt, lt, ou-mvlp, "
            "or a JSON file with TRAIN_SET and TEST_SET."
        ) from error


class Source:
    """A dataset on disk. `skipped` is complete once `walks` has been read through."""

    def __init__(self, root: Path, layout: str, recogniser: Recogniser | None = None) -> None:
        if not root.is_dir():
            raise GaitwatchError(f"{root}: no such folder. Check the path.")
        self._recogniser = recogniser  # For videos
        self._packed = Packed(root) if layout == "packed" else None
        self._entries = [] if self._packed else list(LAYOUTS[layout].find(root))
        self.labels = self._packed.labels if self._packed else [label for label, _ in self._entries]
        if not self.labels:
            raise GaitwatchError(
                f"{root} holds no walks in the {layout} layout. See docs/training.md."
            )
        self.people = {label.person for label in self.labels}
        self.skipped = Counter(self._packed.skipped if self._packed else {})
        if layout not in ("packed", "folders"):
            each = LAYOUTS[layout].walks_each or len({(x.condition, x.view) for x in self.labels})
            self.skipped["missing walks"] = max(each * len(self.people) - len(self.labels), 0)

    def _read(self, entry: Entry) -> tuple[list[tuple[Label, Array]], Counter[str]]:
        label, path = entry
        if path.is_dir():
            masks = [read_mask(image) for _, image in numbered_images(path)]
            frames = [None if mask is None else align(mask) for mask in masks]
        elif path.suffix == ".pkl":
            frames = [frame if frame.any() else None for frame in read_pickle(path)]
        else:
            return self._read_video(label, path)
        kept = [frame for frame in frames if frame is not None]
        skipped = Counter({"empty frames": len(frames) - len(kept), "empty walks": int(not kept)})
        return [(label, np.array(kept))] if kept else [], skipped

    def _read_video(
        self, label: Label, path: Path
    ) -> tuple[list[tuple[Label, Array]], Counter[str]]:
        assert self._recogniser
        try:
            found = self._recogniser.walks_in(path)
        except SetupError:
            raise  # Missing weights are not this clip's fault.
        except GaitwatchError:
            return [], Counter(["clips with no usable walk"])
        if len(found.tracks) > 1 or found.company:
            return [], Counter(["clips with several people"])
        label = replace(label, fps=self._recogniser.model.fps)
        return [(label, walk.silhouettes) for walk in found.walks], Counter()

    def walks(self, people: set[str]) -> Iterator[tuple[Label, Array]]:
        if self._packed:
            yield from (
                (x, self._packed.walk(i)) for i, x in enumerate(self.labels) if x.person in people
            )
        entries = [entry for entry in self._entries if entry[0].person in people]
        with ThreadPoolExecutor(cores()) as pool:
            for start in range(0, len(entries), CHUNK):
                for walks, skipped in pool.map(self._read, entries[start : start + CHUNK]):
                    self.skipped += skipped
                    yield from walks

    def count(self, people: set[str]) -> int:
        return sum(label.person in people for label in self.labels)
