"""Enrolled walks: their silhouettes, and their embeddings under the model in use."""

import hashlib
import time
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gaitwatch.embedding.embedding import Embedding
from gaitwatch.gallery.people import CURRENT
from gaitwatch.gallery.store import Store
from gaitwatch.segmenting import HEIGHT, WIDTH
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError


def pack(silhouettes: Array) -> bytes:
    return zlib.compress(silhouettes.tobytes())


def unpack(data: bytes) -> Array:
    try:
        return np.frombuffer(zlib.decompress(data), np.uint8).reshape(-1, HEIGHT, WIDTH)
    except (zlib.error, ValueError) as error:
        raise GaitwatchError("A stored walk is damaged. Delete it, or restore a backup.") from error


@dataclass(frozen=True)
class StoredWalk:
    id: int
    scene: str
    sighting: int | None  # The confirmed sighting that it came from, if it was not enrolled
    frames: int
    fps: float
    added_at: float
    view: float | None


@dataclass(frozen=True)
class Enrolled:
    """Every walk that may be matched, as columns, with each person's walks together."""

    walks: Array  # Ids
    owners: Array  # Indices into `people`
    scenes: Array
    views: Array  # Degrees, or NaN
    vectors: Array
    people: list[tuple[str, str]]  # Id and name

    def only(self, rows: Array) -> "Enrolled":
        kept, owners = np.unique(self.owners[rows], return_inverse=True)
        people = [self.people[i] for i in kept]
        return Enrolled(
            self.walks[rows],
            owners,
            self.scenes[rows],
            self.views[rows],
            self.vectors[rows],
            people,
        )


class Walks:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(
        self, person: str, silhouettes: Array, fps: float, scene: str, sighting: int | None = None
    ) -> int | None:
        """Store a walk and return its id, or None if this person has it already."""
        digest = hashlib.sha256(silhouettes.tobytes()).hexdigest()[:32]
        with self._store.writing():
            sql = (
                "SELECT person, name FROM walks JOIN people ON person = people.id WHERE digest = ?"
            )
            for owner, name in self._store.rows(sql, [digest]):
                if owner != person:
                    raise GaitwatchError(
                        f"That walk is enrolled as {name} already. Delete it there first."
                    )
                return None
            walk = self._store.insert(
                "walks", person=person, digest=digest, scene=scene, sighting=sighting,
                frames=len(silhouettes), fps=fps, added_at=time.time(),
            )  # fmt: skip
            self._store.insert("walk_silhouettes", walk=walk, data=pack(silhouettes))
            self._store.audit("enrol", person, f"walk {walk}")
            self._store.changed()
            return walk

    def of(self, person: str) -> list[StoredWalk]:
        sql = """SELECT id, scene, sighting, frames, fps, added_at, view FROM walks
            LEFT JOIN embeddings ON walk = id WHERE person = ? ORDER BY id"""
        return [StoredWalk(*row) for row in self._store.rows(sql, [person])]

    def silhouettes(self, walk: int) -> Array | None:
        """None if it has been deleted."""
        data = self._store.value("SELECT data FROM walk_silhouettes WHERE walk = ?", [walk])
        return None if data is None else unpack(data)

    def delete(self, walk: int) -> None:
        with self._store.erasing():
            person = self._store.value("SELECT person FROM walks WHERE id = ?", [walk])
            self._store.rows("DELETE FROM walks WHERE id = ?", [walk])
            self._store.audit("delete walk", person or "", f"walk {walk}")
            self._store.changed()

    def unembedded(self, model: str) -> list[int]:
        sql = "SELECT id FROM walks LEFT JOIN embeddings ON walk = id WHERE model IS NOT ?"
        return [walk for (walk,) in self._store.rows(sql, [model])]

    def set_embeddings(self, model: str, embeddings: Mapping[int, Embedding]) -> None:
        rows = [(model, e.view, e.vector.astype("<f4").tobytes(), w) for w, e in embeddings.items()]
        with self._store.writing() as db:
            db.conn.executemany(
                "INSERT OR REPLACE INTO embeddings SELECT id, ?, ?, ? FROM walks WHERE id = ?", rows
            )

    def enrolled(self, model: str) -> Enrolled:
        """The walks of everyone whose consent holds."""
        with self._store.reading():
            names = dict(self._store.rows(f"SELECT id, name FROM people WHERE {CURRENT}"))
            sql = (
                "SELECT person, id, scene, view, "
                "vector FROM embeddings CROSS JOIN walks ON id = walk WHERE model = ?"
            )
            rows = sorted(row for row in self._store.rows(sql, [model]) if row[0] in names)
        people, walks, scenes, views, vectors = zip(*rows, strict=True) if rows else [()] * 5
        ids, owners = np.unique(people, return_inverse=True)
        return Enrolled(
            np.array(walks, int),
            owners,
            np.array(scenes, object),
            np.array(views, float),
            np.frombuffer(b"".join(vectors), "<f4").reshape(len(rows), -1 if rows else 0),
            [(person, names[person]) for person in ids.tolist()],
        )
