"""Stored walks' embeddings, under the network in use."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gaitwatch.embedding.embedding import Embedding
from gaitwatch.gallery.people import CURRENT
from gaitwatch.gallery.store import Store
from gaitwatch.support.arrays import Array

VECTOR = "<f4"  # How an embedding's numbers are stored


def _vector_bytes(embedding: Embedding) -> bytes:
    return embedding.vector.astype(VECTOR).tobytes()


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


class Embeddings:
    def __init__(self, store: Store) -> None:
        self._store = store

    def missing(self, model: str) -> list[int]:
        sql = "SELECT id FROM walks LEFT JOIN embeddings ON walk = id WHERE model IS NOT ?"
        return [walk for (walk,) in self._store.rows(sql, [model])]

    def put(self, model: str, embeddings: Mapping[int, Embedding]) -> None:
        rows = [(model, e.view, _vector_bytes(e), w) for w, e in embeddings.items()]
        with self._store.writing() as db:
            db.conn.executemany(
                "INSERT OR REPLACE INTO embeddings SELECT id, ?, ?, ? FROM walks WHERE id = ?", rows
            )

    def of(self, person: str) -> list[tuple[int, str, Array]]:
        """Each walk's id, the network that embedded it, and its vector."""
        sql = "SELECT walk, model, vector FROM embeddings JOIN walks ON id = walk WHERE person = ?"
        rows = self._store.rows(sql, [person])
        return [(walk, model, np.frombuffer(vector, VECTOR)) for walk, model, vector in rows]

    def enrolled(self, model: str, unstored: Mapping[int, Embedding] | None = None) -> Enrolled:
        """The walks of everyone whose consent holds, with `unstored` embeddings for some."""
        stored = """SELECT person, id, scene, view, vector FROM embeddings
            CROSS JOIN walks ON id = walk WHERE model = ?"""
        with self._store.reading():
            names = dict(self._store.rows(f"SELECT id, name FROM people WHERE {CURRENT}"))
            by_walk = {row[1]: row for row in self._store.rows(stored, [model])}
            for walk, embedding in (unstored or {}).items():
                for row in self._store.rows(
                    "SELECT person, id, scene FROM walks WHERE id = ?", [walk]
                ):
                    by_walk[walk] = (*row, embedding.view, _vector_bytes(embedding))
        rows = sorted(row for row in by_walk.values() if row[0] in names)
        people, walks, scenes, views, vectors = zip(*rows, strict=True) if rows else [()] * 5
        ids, owners = np.unique(people, return_inverse=True)
        return Enrolled(
            walks=np.array(walks, int),
            owners=owners,
            scenes=np.array(scenes, object),
            views=np.array(views, float),
            vectors=np.frombuffer(b"".join(vectors), VECTOR).reshape(len(rows), -1 if rows else 0),
            people=[(person, names[person]) for person in ids.tolist()],
        )
