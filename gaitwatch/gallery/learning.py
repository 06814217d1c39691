"""Cameras that are learning: every walk before one is held in memory for a day, for review."""

import time

from gaitwatch.gallery.labels import LEARNING_ACTIONS
from gaitwatch.gallery.retention import DAY_S
from gaitwatch.gallery.store import Store
from gaitwatch.support.errors import UsageError
from gaitwatch.support.text import name_key

USUAL_DAYS, MOST_DAYS = 2.0, 7.0  # Strangers' walks are held meanwhile, so it must end by itself.
STARTED, STOPPED = LEARNING_ACTIONS


class Learning:
    def __init__(self, store: Store) -> None:
        self._store = store

    def _clear(self, camera: str) -> None:
        for (name,) in self._store.rows("SELECT camera FROM learning"):
            if name_key(name) == name_key(camera):
                self._store.change("DELETE FROM learning WHERE camera = ?", [name])

    def start(self, camera: str, days: float = USUAL_DAYS) -> float:
        """Returns when it will end."""
        if not 0 < days <= MOST_DAYS:
            raise UsageError(f"A camera can learn for up to {MOST_DAYS:g} days at a time.")
        now = time.time()
        with self._store.writing():
            self._clear(camera)
            self._store.insert("learning", camera=camera, since=now, until=now + days * DAY_S)
            self._store.audit(STARTED, camera, f"{days:g} days")
        return now + days * DAY_S

    def stop(self, camera: str) -> bool:
        """Returns whether it was learning."""
        with self._store.writing():
            was_learning = name_key(camera) in self.cameras()
            self._clear(camera)
            if was_learning:
                self._store.audit(STOPPED, camera)
        return was_learning

    def cameras(self) -> dict[str, float]:
        """When each will end, by its name's key. A clock that is set back prolongs nothing."""
        sql = "SELECT camera, until FROM learning WHERE ? BETWEEN since - 60 AND until"
        return {name_key(camera): until for camera, until in self._store.rows(sql, [time.time()])}
