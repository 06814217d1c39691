"""Sightings. A stranger's is a time and a camera, and nothing else."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gaitwatch.gallery.store import Store
from gaitwatch.gallery.walks import NewWalk, Walks, pack, unpack
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.text import iso_time

STRANGER, CANDIDATE, CONFIRMED, REJECTED = "stranger", "candidate", "confirmed", "rejected"
PAGE = 500  # Rows read at a time


@dataclass(frozen=True)
class Sighting:
    id: int
    time: float
    camera: str
    person: str | None  # The name
    score: float | None
    status: str

    def record(self) -> dict[str, Any]:
        return vars(self) | {"time": iso_time(self.time)}


@dataclass(frozen=True)
class Filter:
    person: str | None = None  # An id
    strangers: bool = False
    camera: str | None = None
    since: float | None = None
    until: float | None = None


class Sightings:
    def __init__(self, store: Store, walks: Walks) -> None:
        self._store, self._walks = store, walks

    def record(
        self,
        sighting: int | None,
        camera: str,
        person: str | None = None,
        score: float | None = None,
        unnamed_as: str = STRANGER,
    ) -> int:
        """Add a sighting, or give one its latest verdict. A reviewed one stays as reviewed."""
        with self._store.writing():
            if not self._store.value("SELECT 1 FROM people WHERE id = ?", [person]):
                person = score = None  # Not named, or forgotten a moment ago
            status = CANDIDATE if person else unnamed_as
            if sighting is None:
                row = {"camera": camera, "person": person, "score": score, "status": status}
                return self._store.insert("sightings", time=time.time(), **row)
            sql = """UPDATE sightings SET person = ?, score = ?, status = ?
                WHERE id = ? AND status NOT IN (?, ?)"""
            self._store.change(sql, [person, score, status, sighting, CONFIRMED, REJECTED])
            return sighting

    def keep_silhouettes(self, sighting: int, person: str, walk: NewWalk) -> None:
        """Kept only while the sighting is this person's."""
        sql = """INSERT INTO sighting_silhouettes (sighting, scene, fps, segmenter, data)
            SELECT id, ?, ?, ?, ? FROM sightings WHERE id = ? AND person = ?"""
        data = pack(walk.silhouettes)
        self._store.change(sql, [walk.scene, walk.fps, walk.segmenter, data, sighting, person])

    def with_silhouettes(self, person: str) -> list[int]:
        sql = "SELECT id FROM sighting_silhouettes JOIN sightings ON id = sighting WHERE person = ?"
        return [sighting for (sighting,) in self._store.rows(sql, [person])]

    def silhouettes(self, sighting: int) -> Array | None:
        data = self._store.value(
            "SELECT data FROM sighting_silhouettes WHERE sighting = ?", [sighting]
        )
        return None if data is None else unpack(data)

    def page(self, where: Filter, after: Sighting | None = None) -> list[Sighting]:
        """The newest sightings that are older than `after`."""
        tests: dict[str, Any] = {
            "person = ?": where.person,
            "camera = ?": where.camera,
            "time >= ?": where.since,
            "time < ?": where.until,
        }
        clauses = [test for test, value in tests.items() if value is not None]
        values = [value for value in tests.values() if value is not None]
        clauses += ["person IS NULL"] * where.strangers
        if after:
            clauses.append("(time, sightings.id) < (?, ?)")
            values += [after.time, after.id]
        sql = f"""SELECT sightings.id, time, camera, name, score, status FROM sightings
            LEFT JOIN people ON person = people.id WHERE {" AND ".join(clauses) or 1}
            ORDER BY time DESC, sightings.id DESC LIMIT {PAGE}"""
        return [Sighting(*row) for row in self._store.rows(sql, values)]

    def all(self, where: Filter) -> Iterator[Sighting]:
        """Newest first, a page at a time, so that a slow reader never holds the gallery."""
        page = self.page(where)
        while page:
            yield from page
            page = self.page(where, page[-1])

    def cameras(self) -> list[str]:
        """Found by hopping along the index, which is quick however many sightings there are."""
        found = [""]
        sql = "SELECT min(camera) FROM sightings WHERE camera > ?"
        while (camera := self._store.value(sql, [found[-1]])) is not None:
            found.append(camera)
        return found[1:]

    def _person(self, sighting: int) -> str:
        if person := self._store.value("SELECT person FROM sightings WHERE id = ?", [sighting]):
            return str(person)
        raise GaitwatchError(f"Sighting {sighting} names nobody, so there is nothing to review.")

    def confirm(self, sighting: int, keep_walk: bool = False) -> None:
        """Agree with a match. With `keep_walk`, its walk joins that person's."""
        with self._store.writing():
            person = self._person(sighting)
            self._store.change(
                "UPDATE sightings SET status = ? WHERE id = ?", [CONFIRMED, sighting]
            )
            self._store.audit("confirm", person, f"sighting {sighting}")
            if keep_walk:
                self._walks.add(person, self._walk(sighting), sighting)

    def _walk(self, sighting: int) -> NewWalk:
        sql = "SELECT data, fps, scene, segmenter FROM sighting_silhouettes WHERE sighting = ?"
        for data, *about in self._store.rows(sql, [sighting]):
            return NewWalk(unpack(data), *about)
        raise GaitwatchError("That walk has not ended yet. Confirm it again when it has.")

    def reject(self, sighting: int) -> None:
        """Not this person: it becomes a stranger's sighting, and its silhouettes are erased."""
        with self._store.erasing():
            self._store.audit("reject", self._person(sighting), f"sighting {sighting}")
            sql = "UPDATE sightings SET status = ?, person = NULL, score = NULL WHERE id = ?"
            self._store.change(sql, [REJECTED, sighting])
            for table in ("sighting_silhouettes", "walks"):
                self._store.change(f"DELETE FROM {table} WHERE sighting = ?", [sighting])
            self._store.changed()

    def count_tracks(self, camera: str, outcomes: Counter[str]) -> None:
        sql = """INSERT INTO track_outcomes VALUES (?, ?, ?)
            ON CONFLICT (camera, outcome) DO UPDATE SET tracks = tracks + excluded.tracks"""
        with self._store.writing() as db:
            db.conn.executemany(sql, [(camera, *item) for item in outcomes.items()])

    def track_outcomes(self) -> dict[str, Counter[str]]:
        report: dict[str, Counter[str]] = {}
        for camera, outcome, tracks in self._store.rows("SELECT * FROM track_outcomes ORDER BY 1"):
            report.setdefault(camera, Counter())[outcome] = tracks
        return report
