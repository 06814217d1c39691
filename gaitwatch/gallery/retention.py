"""How long sightings are kept. The period lives in the gallery, so that it travels with it."""

import json
import time
from dataclasses import asdict, dataclass

from gaitwatch.gallery.store import Store

DAY_S = 86_400
DEFAULT_DAYS = 30.0
LONGEST_BELIEVED_S = 7 * DAY_S  # A longer step of the clock may be a wrong date.
_DAYS, _CLOCK = "retention_days", "clock"
_UNDECIDED = "undecided"  # Written by the upgrade of a gallery that held more than 30 days


@dataclass(frozen=True)
class Clock:
    """What the gallery believes of the time."""

    latest: float  # The latest time that it has seen
    doubted_s: float = 0.0  # A jump forward that does not count towards any sighting's age
    doubted_at: float = 0.0  # The time just after that jump

    def moved_to(self, now: float, period_s: float) -> "Clock":
        step = now - self.latest
        if step > LONGEST_BELIEVED_S:
            # Only the latest jump is doubted, or a machine that is seldom on would never erase.
            return Clock(now, step, now)
        if step < 0:  # A clock that was fast is put right. One that is slow erases nothing.
            undone = min(-step, self.doubted_s)
            return Clock(self.latest - undone, self.doubted_s - undone, self.doubted_at - undone)
        if now - self.doubted_at > period_s:  # All from before the jump has expired anyway.
            return Clock(now)
        return Clock(now, self.doubted_s, self.doubted_at)

    def believed(self, now: float) -> float:
        return min(now, self.latest - self.doubted_s)


@dataclass(frozen=True)
class Tidied:
    erased: int  # Sightings
    held_back: str = ""  # Why older ones were not erased, with the remedy


class Retention:
    def __init__(self, store: Store) -> None:
        self._store = store

    @property
    def days(self) -> float | None:
        """None where the gallery came with a long history, and no period has been chosen since."""
        stored = self._store.meta(_DAYS)
        return None if stored == _UNDECIDED else float(stored or DEFAULT_DAYS)

    def choose(self, days: float | None) -> None:
        """None keeps the gallery's own period."""
        if days is not None and days != self._store.meta(_DAYS):
            with self._store.writing():
                self._store.set_meta(_DAYS, days)
                self._store.audit("retention period", detail=f"{days:g} days")

    def _has_older(self, moment: float) -> bool:
        return bool(self._store.value("SELECT 1 FROM sightings WHERE time < ? LIMIT 1", [moment]))

    def _advance_clock(self, now: float, period_s: float, trust: bool) -> Clock:
        with self._store.writing():
            before = Clock(**json.loads(self._store.meta(_CLOCK)))
            clock = Clock(now) if trust else before.moved_to(now, period_s)
            self._store.set_meta(_CLOCK, json.dumps(asdict(clock)))
        return clock

    def _drop_spent(self, oldest: float) -> None:
        """Alerts about cameras, and periods of learning. Other alerts go with their sightings."""
        with self._store.writing():
            self._store.change("DELETE FROM alerts WHERE sighting IS NULL AND time < ?", [oldest])
            self._store.change("DELETE FROM learning WHERE until < ?", [oldest])

    def enforce(self, trust_clock: bool = False) -> Tidied:
        """Erase the sightings that are past the period, as thoroughly as a forgotten person."""
        if (days := self.days) is None:
            return Tidied(
                0,
                "No sighting is erased, since this gallery does not say how long to keep them. "
                "Set retention_days in the settings file.",
            )
        now, period_s, erased = time.time(), days * DAY_S, 0
        clock = self._advance_clock(now, period_s, trust_clock)
        oldest = clock.believed(now) - period_s
        if self._has_older(oldest):
            with self._store.erasing():
                erased = self._store.change("DELETE FROM sightings WHERE time < ?", [oldest])
                self._store.audit("retention", detail=f"{erased} sightings")
        self._drop_spent(oldest)
        if clock.doubted_s < LONGEST_BELIEVED_S or not self._has_older(now - period_s):
            return Tidied(erased)
        return Tidied(
            erased,
            f"The clock moved forward by {clock.doubted_s / DAY_S:.0f} days at once, so old "
            "sightings are kept for now. If the date is right, run "
            "`gaitwatch gallery tidy --trust-clock`.",
        )
