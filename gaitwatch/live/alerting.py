"""Which events become alerts."""

import time
from collections.abc import Mapping

from gaitwatch.gallery import alerts
from gaitwatch.live.events import Event
from gaitwatch.matching.verdict import STRANGER
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.sources.feeds import CONNECTING, OFFLINE, RECONNECTING

DEAD_AFTER_S = 30.0  # A camera that restarts is usually back sooner.
DOWN = (CONNECTING, RECONNECTING, OFFLINE)


class Alerter:
    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._given: dict[tuple[str, str], tuple[float, int | None]] = {}  # When, and the sighting
        self._down_since: dict[str, float] = {}
        self._reported: set[str] = set()  # Cameras whose present outage has had its alert

    def _give(self, kind: str, subject: str, camera: str, sighting: int | None = None) -> bool:
        """Unless this subject had one lately, or had one for this very walk."""
        now = time.monotonic()
        cooldown_s = 60 * self._recogniser.settings.alerts.cooldown_minutes
        given_at, given_for = self._given.get((kind, subject), (-float("inf"), None))
        if now - given_at < cooldown_s or (sighting is not None and sighting == given_for):
            return False
        self._recogniser.gallery.alerts.add(kind, camera, sighting)
        self._given[kind, subject] = (now, sighting)
        return True

    def saw(self, event: Event) -> None:
        """A `likely` or `unclear` walk may well be an enrolled person's, and gives no alert."""
        settings, result = self._recogniser.settings, event.result
        if event.sighting is None or not settings.alerts.covers(event.camera, event.time):
            return
        if named := result.verdict.named:
            if self._recogniser.gallery.people.wants_alert(named.id):
                self._give(alerts.PERSON, named.id, event.camera, event.sighting)
        elif settings.alert_strangers and result.final and result.status == STRANGER:
            self._give(alerts.STRANGER, event.camera, event.camera, event.sighting)

    def check(self, states: Mapping[str, str]) -> None:
        """Call this often, with each camera's state."""
        now = time.monotonic()
        down = [camera for camera, state in states.items() if state in DOWN]
        self._down_since = {camera: self._down_since.get(camera, now) for camera in down}
        self._reported &= set(down)
        if not self._recogniser.settings.alerts.dead_cameras:
            return
        for camera in set(down) - self._reported:
            is_dead = now - self._down_since[camera] >= DEAD_AFTER_S
            if is_dead and self._give(alerts.CAMERA, camera, camera):
                self._reported.add(camera)
