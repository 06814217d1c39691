"""Enrolled walks, and their silhouettes."""

import hashlib
import time
import zlib
from dataclasses import dataclass

import numpy as np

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
class NewWalk:
    silhouettes: Array
    fps: float
    scene: str  # The key of its camera's name. Empty if that is not known.
    segmenter: str  # Empty if that is not known


@dataclass(frozen=True)
class StoredWalk:
    id: int
    scene: str
    segmenter: str
    sighting: int | None  # The confirmed sighting that it came from, if it was not enrolled
    frames: int
    fps: float
    added_at: float
    view: float | None


class Walks:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, person: str, walk: NewWalk, sighting: int | None = None) -> int | None:
        """Store a walk and return its id, or None if this person has it already."""
        digest = hashlib.sha256(walk.silhouettes.tobytes()).hexdigest()[:32]
        sql = "SELECT person, name FROM walks JOIN people ON person = people.id WHERE digest = ?"
        with self._store.writing():
            for owner, name in self._store.rows(sql, [digest]):
                if owner != person:
                    raise GaitwatchError(
                        f"That walk is enrolled as {name} already. Delete it there first."
                    )
                return None
            added = self._store.insert(
                "walks",
                person=person,
                digest=digest,
                scene=walk.scene,
                segmenter=walk.segmenter,
                sighting=sighting,
                frames=len(walk.silhouettes),
                fps=walk.fps,
                added_at=time.time(),
            )
            self._store.insert("walk_silhouettes", walk=added, data=pack(walk.silhouettes))
            self._store.audit("enrol", person, f"walk {added}")
            self._store.changed()
            return added

    def of(self, person: str) -> list[StoredWalk]:
        sql = """SELECT id, scene, segmenter, sighting, frames, fps, added_at, view FROM walks
            LEFT JOIN embeddings ON walk = id WHERE person = ? ORDER BY id"""
        return [StoredWalk(*row) for row in self._store.rows(sql, [person])]

    def silhouettes(self, walk: int) -> Array | None:
        """None if it has been deleted."""
        data = self._store.value("SELECT data FROM walk_silhouettes WHERE walk = ?", [walk])
        return None if data is None else unpack(data)

    def delete(self, walk: int) -> None:
        with self._store.erasing():
            person = self._store.value("SELECT person FROM walks WHERE id = ?", [walk])
            self._store.change("DELETE FROM walks WHERE id = ?", [walk])
            self._store.audit("delete walk", person or "", f"walk {walk}")
            self._store.changed()
