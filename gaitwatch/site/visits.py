"""Visits: one person's sightings that follow each other closely."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from gaitwatch.gallery.gallery import Gallery
from gaitwatch.gallery.sightings import Filter, Sighting
from gaitwatch.support.text import iso_time

GAP_S = 30 * 60  # Someone who is unseen for longer has left, or may have.


@dataclass
class Visit:
    person: str
    first: float
    last: float
    cameras: list[str]  # In the order in which they first saw the person
    sightings: int

    def record(self) -> dict[str, Any]:
        return vars(self) | {"first": iso_time(self.first), "last": iso_time(self.last)}

    def take_earlier(self, sighting: Sighting) -> None:
        later = [camera for camera in self.cameras if camera != sighting.camera]
        self.cameras = [sighting.camera, *later]
        self.first = sighting.time
        self.sightings += 1


def visits_in(gallery: Gallery, where: Filter) -> Iterator[Visit]:
    """Newest first. Walks without a name make none."""
    waiting: deque[Visit] = deque()
    earliest: dict[str, Visit] = {}  # Each person's, so far
    for sighting in gallery.sightings.all(replace(where, named=True)):
        while waiting and waiting[0].first - sighting.time > GAP_S:
            yield waiting.popleft()
        assert sighting.person
        visit = earliest.get(sighting.person)
        if visit is None or visit.first - sighting.time > GAP_S:
            visit = Visit(sighting.person, sighting.time, sighting.time, [], 0)
            earliest[sighting.person] = visit
            waiting.append(visit)
        visit.take_earlier(sighting)
    yield from waiting
