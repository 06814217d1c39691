"""The history of alerts. One about a walk points at its sighting, and is corrected with it."""

import time
from dataclasses import dataclass
from typing import Any

from gaitwatch.gallery.store import Store
from gaitwatch.support.text import iso_time

PERSON, STRANGER, CAMERA = "person", "stranger", "camera"
MOST_LISTED = 500
_SELECT = """SELECT alerts.id, alerts.time, kind, alerts.camera, name, seen FROM alerts
    LEFT JOIN sightings ON sighting = sightings.id LEFT JOIN people ON person = people.id"""


@dataclass(frozen=True)
class Alert:
    id: int
    time: float
    kind: str
    camera: str
    person: str | None  # The name that its sighting has now
    seen: bool

    @property
    def text(self) -> str:
        if self.kind == CAMERA:
            return f"{self.camera} has stopped giving pictures."
        if self.kind == STRANGER:
            later = f" It turned out to be {self.person}." if self.person else ""
            return f"A stranger was seen on {self.camera}.{later}"
        if self.person:
            return f"{self.person} was seen on {self.camera}."
        return f"Someone was named on {self.camera}, and the name was withdrawn."

    def record(self) -> dict[str, Any]:
        return vars(self) | {"time": iso_time(self.time), "seen": bool(self.seen)}


class Alerts:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, kind: str, camera: str, sighting: int | None = None) -> None:
        self._store.insert("alerts", time=time.time(), kind=kind, camera=camera, sighting=sighting)

    def latest(self, most: int = MOST_LISTED) -> list[Alert]:
        """Newest first."""
        sql = f"{_SELECT} ORDER BY alerts.id DESC LIMIT ?"
        return [Alert(*row) for row in self._store.rows(sql, [most])]

    def about(self, person: str) -> list[Alert]:
        return [Alert(*row) for row in self._store.rows(f"{_SELECT} WHERE person = ?", [person])]

    def unseen(self) -> int:
        return int(self._store.value("SELECT count(*) FROM alerts WHERE NOT seen"))

    def mark_seen(self, up_to: int) -> None:
        self._store.change("UPDATE alerts SET seen = 1 WHERE NOT seen AND id <= ?", [up_to])
