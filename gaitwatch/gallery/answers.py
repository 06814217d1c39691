"""An operator's answers about sightings. Each is one transaction, and can be taken back."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from gaitwatch.embedding.embedding import Embedding
from gaitwatch.gallery.embeddings import Embeddings
from gaitwatch.gallery.sightings import CONFIRMED, REJECTED, Sightings
from gaitwatch.gallery.store import Store
from gaitwatch.gallery.walks import NewWalk, Walks

# The tables that hold a walk, each with the column of its id. The first must be put back first.
_WALK_TABLES = {
    "walks": "id",
    "walk_silhouettes": "walk",
    "embeddings": "walk",
    "walk_pictures": "walk",
}


@dataclass(frozen=True)
class Reviewed:
    sighting: int
    walk: NewWalk
    embedding: Embedding | None  # None for a walk that is too poor to join a person's
    picture: bytes | None


@dataclass
class Undo:
    """What an answer changed. It lives in memory only."""

    verdicts: list[tuple[Any, ...]] = field(default_factory=list)  # Person, score, status, id
    removed: list[tuple[str, tuple[Any, ...]]] = field(default_factory=list)  # Table, row
    added: list[int] = field(default_factory=list)  # Walks


class Answers:
    def __init__(
        self, store: Store, sightings: Sightings, walks: Walks, embeddings: Embeddings
    ) -> None:
        self._store = store
        self._sightings = sightings
        self._walks = walks
        self._embeddings = embeddings

    def _take_rows(self, table: str, column: str, key: int, undo: Undo) -> None:
        rows = self._store.rows(f"SELECT * FROM {table} WHERE {column} = ?", [key])
        undo.removed += [(table, row) for row in rows]

    def _remove_walk(self, walk: int, undo: Undo) -> None:
        if walk not in undo.added:
            for table, column in _WALK_TABLES.items():
                self._take_rows(table, column, walk, undo)
        self._store.change("DELETE FROM walks WHERE id = ?", [walk])

    def _give(self, sighting: int, person: str | None, undo: Undo) -> None:
        """Make a sighting this person's or nobody's, and take its walk from whoever had it."""
        store = self._store
        sql = "SELECT person, score, status, id FROM sightings WHERE id = ?"
        undo.verdicts += store.rows(sql, [sighting])
        self._take_rows("sighting_silhouettes", "sighting", sighting, undo)
        store.change("DELETE FROM sighting_silhouettes WHERE sighting = ?", [sighting])
        sql = "SELECT id FROM walks WHERE sighting = ? AND person IS NOT ?"
        for (walk,) in store.rows(sql, [sighting, person]):
            self._remove_walk(walk, undo)
        sql = """UPDATE sightings SET score = CASE WHEN person = ? THEN score END,
            person = ?, status = ? WHERE id = ?"""
        store.change(sql, [person, person, CONFIRMED if person else REJECTED, sighting])
        store.changed()

    def confirm(self, person: str, reviewed: Sequence[Reviewed], model: str) -> Undo:
        """These sightings are of this person, and their walks join that person's."""
        undo = Undo()
        with self._store.writing():
            for one in reviewed:
                self._give(one.sighting, person, undo)
                self._sightings.keep_silhouettes(one.sighting, person, one.walk)
                self._store.audit("confirm", person, f"sighting {one.sighting}")
                if one.embedding and (added := self._walks.add(person, one.walk, one.sighting)):
                    self._embeddings.put(model, {added: one.embedding})
                    self._walks.keep_picture(added, one.picture)
                    undo.added.append(added)
            for walk in self._walks.surplus(person):
                self._remove_walk(walk, undo)
        return undo

    def _changing(self, erases: bool) -> AbstractContextManager[object]:
        """Rebuilding the file is slow, so it is left out where nothing of a walk was stored."""
        return self._store.erasing() if erases else self._store.writing()

    def reject(self, sightings: Sequence[int]) -> Undo:
        """These sightings are of nobody enrolled: all but their time and camera is erased."""
        undo = Undo()
        sql = "SELECT person FROM sightings WHERE id = ?"
        named = {sighting: self._store.value(sql, [sighting]) for sighting in sightings}
        with self._changing(erases=any(named.values())):
            for sighting, person in named.items():
                self._give(sighting, None, undo)
                self._store.audit("reject", person or "", f"sighting {sighting}")
        return undo

    def _put_back(self, table: str, row: tuple[Any, ...]) -> None:
        """Unless what it belongs to has gone since. Each row begins with the id of that."""
        owner = "walks" if table in _WALK_TABLES else "sightings"
        if table == owner or self._store.value(f"SELECT 1 FROM {owner} WHERE id = ?", row[:1]):
            marks = ", ".join("?" * len(row))
            self._store.change(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", row)

    def undo(self, undo: Undo) -> None:
        store = self._store
        with store.erasing():
            for walk in undo.added:
                store.change("DELETE FROM walks WHERE id = ?", [walk])
            sql = "UPDATE sightings SET person = ?, score = ?, status = ? WHERE id = ?"
            for *verdict, sighting in undo.verdicts:
                store.change(sql, [*verdict, sighting])
                store.change("DELETE FROM sighting_silhouettes WHERE sighting = ?", [sighting])
                store.audit("undo", detail=f"sighting {sighting}")
            for table, row in undo.removed:
                self._put_back(table, row)
            self._walks.drop_unconsented_pictures()
            store.changed()
