"""What a site has learnt: scenes, a threshold and models. In the gallery, a switch is atomic."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from gaitwatch.gallery.store import Store
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError

MOST_SCENE_PEOPLE = 200.0  # The running mean's memory, so that it follows the seasons
SceneMeans = dict[tuple[str, int], tuple[Array, float]]  # (scene, view group): mean, people


class Scenes:
    def __init__(self, store: Store) -> None:
        self._store = store

    def means(self, model: str) -> SceneMeans:
        rows = self._store.rows(
            "SELECT name, view, mean, people FROM scenes WHERE model = ?", [model]
        )
        return {(name, view): (np.frombuffer(mean, "<f4"), n) for name, view, mean, n in rows}

    def drop(self, name: str, model: str) -> None:
        self._store.change("DELETE FROM scenes WHERE name = ? AND model = ?", [name, model])

    def learn(self, name: str, view: int, model: str, mean: Array, people: float) -> None:
        """Fold in the mean embedding of several people."""
        with self._store.writing():
            old, count = self.means(model).get((name, view), (mean, 0.0))
            mean = (count * old + people * mean) / (count + people)
            row = {
                "people": min(count + people, MOST_SCENE_PEOPLE),
                "mean": mean.astype("<f4").tobytes(),
            }
            self._store.insert("scenes", name=name, view=view, model=model, **row)
            self._store.changed()


@dataclass(frozen=True)
class Calibrated:
    rate: float  # The share of strangers' walks that the user allows to be named
    reach: float  # What that came to,
    network: str  # under the network with this hash


class Calibrations:
    def __init__(self, store: Store) -> None:
        self._store = store

    def latest(self) -> Calibrated | None:
        stored = self._store.meta("calibration")
        return Calibrated(**json.loads(stored)) if stored else None

    def keep(self, calibrated: Calibrated) -> None:
        with self._store.writing():
            self._store.set_meta("calibration", json.dumps(asdict(calibrated)))
            self._store.audit("calibrate", calibrated.network, f"rate {calibrated.rate:g}")
            self._store.changed()


class SiteModels:
    """A stack of generations, each a set of named files. With none, the shipped model is used."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def generation(self) -> int:
        return int(self._store.value("SELECT max(generation) FROM models") or 0)

    def current(self) -> dict[str, bytes]:
        sql = (
            "SELECT name, data FROM models WHERE generation = (SELECT max(generation) FROM models)"
        )
        return dict(self._store.rows(sql))

    def push(self, files: dict[str, bytes], model: str) -> None:
        with self._store.writing():
            generation = self.generation + 1
            for name, data in files.items():
                self._store.insert("models", generation=generation, name=name, data=data)
            self._store.audit("model", model, f"generation {generation}")
            self._store.changed()

    def amend(self, files: dict[str, bytes], kept: Sequence[str]) -> None:
        """Replace the files of the newest generation, all but those named in `kept`."""
        with self._store.writing():
            generation = self.generation
            sql = "DELETE FROM models WHERE generation = ? AND name = ?"
            for name in self.current().keys() - set(kept):
                self._store.change(sql, [generation, name])
            for name, data in files.items():
                self._store.insert("models", generation=generation, name=name, data=data)

    def pop(self, everything: bool = False) -> None:
        with self._store.erasing():
            if not self.generation:
                raise GaitwatchError(
                    "The shipped model is in use already: there is nothing to go back to."
                )
            self._store.change(
                "DELETE FROM models WHERE generation >= ?", [0 if everything else self.generation]
            )
            self._store.audit("model rollback", detail=f"generation {self.generation}")
            self._store.changed()
