"""Deciding which walks of a clip are the person's. It is never guessed."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from gaitwatch.embedding.embedding import view_difference
from gaitwatch.matching.matcher import Matcher
from gaitwatch.matching.verdict import LIKELY, NAMED
from gaitwatch.site.clips import ClipWalks
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.walks.walk import Walk

TURN = 30.0  # Degrees. Views this far apart explain why a walk was split.
RETURN_REACH = 1.3  # Bounds. A return pass shows the other side of the body, so it lies further.


def _of_one_person(earlier: Walk, later: Walk, matcher: Matcher) -> bool:
    if earlier.track == later.track:
        return True
    a, b = earlier.embedding(matcher.model), later.embedding(matcher.model)
    turned = later.split_from == earlier.track and view_difference(a.view, b.view) >= TURN
    goes_back = a.view is not None and b.view is not None and (a.view < 180) != (b.view < 180)
    return turned or matcher.bounds_apart(a, b) <= (RETURN_REACH if goes_back else 1)


def _overlapping(walks: Sequence[Walk]) -> list[tuple[Walk, Walk]]:
    return [(a, b) for a, b in itertools.pairwise(walks) if a.end >= b.start]


def sole_walker(recogniser: Recogniser, found: ClipWalks) -> bool:
    """Whether one person walks in the clip: on one track, or on passes that match each other."""
    walks, matcher = found.walks, recogniser.matcher
    if found.company or _overlapping(walks):
        return False
    groups = np.arange(len(walks))
    for a, b in itertools.combinations(range(len(walks)), 2):
        if groups[a] != groups[b] and _of_one_person(walks[a], walks[b], matcher):
            groups[groups == groups[b]] = groups[a]
    return len(set(groups)) == 1


def lookalikes(recogniser: Recogniser, name: str, walks: Iterable[Walk]) -> dict[Walk, str]:
    """The walks that resemble someone else more than `name`, each with that person's name.

    Stored under `name`, such a walk could give that name to the other person. So ask first.
    """
    recogniser.refresh()
    person = recogniser.gallery.people.find(name)
    # One newcomer's walk in ten is `likely` someone, which is no cause to doubt it.
    doubted = (NAMED, LIKELY) if person and person.walks else (NAMED,)
    verdicts = {walk: recogniser.judge(walk) for walk in walks}
    best = {walk: v.candidates[0] for walk, v in verdicts.items() if v.status in doubted}
    return {walk: other.name for walk, other in best.items() if not person or other.id != person.id}


def describe_tracks(found: ClipWalks) -> list[str]:
    lines = []
    for track in found.tracks:
        walks = [walk for walk in found.walks if walk.track == track]
        span = f"track {track}: {walks[0].start:.1f} to {walks[-1].end:.1f} s"
        lines.append(f"{span}, {found.places[track]}" if track in found.places else span)
    return lines


def walks_on(found: ClipWalks, tracks: Sequence[int]) -> list[Walk]:
    if unknown := set(tracks) - set(found.tracks):
        listed = "\n  ".join(describe_tracks(found))
        raise GaitwatchError(
            f"{found.source} has no walk on track {min(unknown)}. It has:\n  {listed}"
        )
    walks = [walk for walk in found.walks if walk.track in tracks]
    for a, b in _overlapping(walks):
        raise GaitwatchError(
            f"{found.source}: tracks {a.track} and {b.track} walk at the same time, "
            "so they are two people."
        )
    return walks
