"""Faults that show only when a clip's walks are taken together."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence

from gaitwatch.tracking.reasons import Reason
from gaitwatch.walks.walk import Walk
from gaitwatch.walks.walking import covers_ground, goes_nowhere

Faults = Mapping[Walk, Reason | None]


def commonest(faults: Faults) -> Reason | None:
    """By frames."""
    frames = Counter(fault for walk, fault in faults.items() for _ in walk.frames)
    return frames.most_common(1)[0][0]


def _by_person(walks: Sequence[Walk]) -> list[list[Walk]]:
    """Walks that follow one another may be of one person, whatever their tracks."""
    if all(earlier.end < later.start for earlier, later in itertools.pairwise(walks)):
        return [list(walks)] if walks else []
    tracks = {walk.track for walk in walks}
    return [[walk for walk in walks if walk.track == track] for track in tracks]


def faults_among(walks: Sequence[Walk]) -> Faults:
    """Each walk's fault. The walks are in the order in which they began."""
    faults = {walk: walk.fault for walk in walks}
    if commonest(faults) is Reason.UPSIDE_DOWN:
        return dict.fromkeys(walks, Reason.UPSIDE_DOWN)
    # A few steps of a dance look like a walk, so those that stay in one place are pooled.
    in_one_place = [walk for walk in walks if walk.boxes and not covers_ground(walk.boxes)]
    for pool in _by_person(in_one_place):
        times = [time for walk in pool for time in walk.times]
        if goes_nowhere(times, [box for walk in pool for box in walk.boxes]):
            faults.update(dict.fromkeys(pool, Reason.NOT_WALKING))
    return faults
