"""Stored walks' embeddings, under the network in use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gaitwatch.embedding.embedding import Embedding
from gaitwatch.gallery.people import CURRENT
from gaitwatch.gallery.store import Store
from gaitwatch.support.arrays import Array

VECTOR = "<f4"  # How an embedding's numbers are stored


def _columns(embedding: Embedding) -> tuple[float | None, float, bytes]:
    return embedding.view, embedding.spread, embedding.vector.astype(VECTOR).tobytes()


@dataclass(frozen=True)
class Enrolled:
    """Every walk that may be matched, as columns, with each person's walks together."""

    walks: Array  # Ids
    owners: Array  # Indices into `people`
    scenes: Array
    frames: Array
    views: Array  # Degrees, or NaN
    spreads: Array
    vectors: Array
    people: list[tuple[str, str]]  # Id and name

    @cached_property
    def starts(self) -> Array:
        """Each person's first row, and then the number of rows."""
        return np.searchsorted(self.owners, np.arange(len(self.people) + 1))

    def embedding(self, row: int) -> Embedding:
        view = None if np.isnan(self.views[row]) else float(self.views[row])
        return Embedding(self.vectors[row], view, int(self.frames[row]), float(self.spreads[row]))

    def with_embeddings(self, embeddings: Sequence[Embedding]) -> "Enrolled":
        """One for each walk, in order."""
        views = np.array([embedding.view for embedding in embeddings], float)
        spreads = np.array([embedding.spread for embedding in embeddings])
        vectors = np.array([embedding.vector for embedding in embeddings])
        return replace(self, views=views, spreads=spreads, vectors=vectors)

    def sample(self, least_walks: int, most_people: int, most_walks: int) -> "Enrolled":
        """Some walks of some of the people who have enough. It is the same each time."""
        rng = np.random.default_rng(0)
        people = rng.permutation(np.flatnonzero(np.diff(self.starts) >= least_walks))
        chosen = np.zeros(len(self.walks), bool)
        for person in people[:most_people]:
            own = np.arange(*self.starts[person : person + 2])
            chosen[rng.permutation(own)[:most_walks]] = True
        return self.only(chosen)

    def only(self, rows: Array) -> "Enrolled":
        """`rows` is a mask, or indices in order."""
        kept, owners = np.unique(self.owners[rows], return_inverse=True)
        columns = (self.scenes, self.frames, self.views, self.spreads, self.vectors)
        people = [self.people[person] for person in kept]
        scenes, frames, views, spreads, vectors = (column[rows] for column in columns)
        return Enrolled(self.walks[rows], owners, scenes, frames, views, spreads, vectors, people)


class Embeddings:
    def __init__(self, store: Store) -> None:
        self._store = store

    def missing(self, model: str) -> list[int]:
        """The walks that have no embedding from this network."""
        sql = """SELECT id FROM walks LEFT JOIN embeddings ON walk = id
            WHERE model IS NOT ? OR spread IS NULL"""
        return [walk for (walk,) in self._store.rows(sql, [model])]

    def put(self, model: str, embeddings: Mapping[int, Embedding]) -> None:
        sql = """INSERT OR REPLACE INTO embeddings (walk, model, view, spread, vector)
            SELECT id, ?, ?, ?, ? FROM walks WHERE id = ?"""
        rows = [(model, *_columns(embedding), walk) for walk, embedding in embeddings.items()]
        with self._store.writing() as db:
            db.conn.executemany(sql, rows)

    def of(self, person: str) -> list[tuple[int, str, Array]]:
        """Each walk's id, the network that embedded it, and its vector."""
        sql = "SELECT walk, model, vector FROM embeddings JOIN walks ON id = walk WHERE person = ?"
        rows = self._store.rows(sql, [person])
        return [(walk, model, np.frombuffer(vector, VECTOR)) for walk, model, vector in rows]

    def enrolled(self, model: str, unstored: Mapping[int, Embedding] | None = None) -> Enrolled:
        """The walks of everyone whose consent holds, with `unstored` embeddings for some."""
        stored = """SELECT person, id, scene, frames, view, spread, vector FROM embeddings
            CROSS JOIN walks ON id = walk WHERE model = ? AND spread IS NOT NULL"""
        one_walk = "SELECT person, id, scene, frames FROM walks WHERE id = ?"
        with self._store.reading():
            names = dict(self._store.rows(f"SELECT id, name FROM people WHERE {CURRENT}"))
            by_walk = {row[1]: row for row in self._store.rows(stored, [model])}
            for walk, embedding in (unstored or {}).items():
                for row in self._store.rows(one_walk, [walk]):
                    by_walk[walk] = (*row, *_columns(embedding))
        rows = sorted(row for row in by_walk.values() if row[0] in names)
        columns = zip(*rows, strict=True) if rows else [()] * 7
        people, walks, scenes, frames, views, spreads, vectors = columns
        ids, owners = np.unique(people, return_inverse=True)
        return Enrolled(
            walks=np.array(walks, int),
            owners=owners,
            scenes=np.array(scenes, object),
            frames=np.array(frames, int),
            views=np.array(views, float),
            spreads=np.array(spreads, float),
            vectors=np.frombuffer(b"".join(vectors), VECTOR).reshape(len(rows), -1 if rows else 0),
            people=[(person, names[person]) for person in ids.tolist()],
        )
