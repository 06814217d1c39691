"""Deciding which walks of a clip are the person's. It is never guessed."""

import itertools
from collections.abc import Sequence

import numpy as np

from gaitwatch.site.recogniser import Recogniser
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.walks.clips import ClipWalks
from gaitwatch.walks.walk import Walk

SAME_PERSON = 0.52  # Typical distances. Under 1% of two people's walks in one scene come this near.


def sole_walker(recogniser: Recogniser, found: ClipWalks) -> bool:
    """Whether one person walks in the clip: on one track, or on passes that match each other."""
    if found.company:
        return False
    if len(found.tracks) == 1:
        return True
    if any(a.end >= b.start for a, b in itertools.pairwise(found.walks)):
        return False
    model = recogniser.model
    vectors = np.array([walk.embedding(model).vector for walk in found.walks])
    tracks = np.array([walk.track for walk in found.walks])
    linked = (1 - vectors @ vectors.T < SAME_PERSON * model.thresholds["typical"]) | (
        tracks[:, None] == tracks
    )
    return bool(np.linalg.matrix_power(linked, len(linked)).all())  # Each reaches every other.


def describe_tracks(found: ClipWalks) -> list[str]:
    lines = []
    for track in found.tracks:
        walks = [walk for walk in found.walks if walk.track == track]
        place = found.places.get(track, "")
        lines.append(
            f"track {track}: {walks[0].start:.1f} to {walks[-1].end:.1f} s{place and ', '}{place}"
        )
    return lines


def walks_on(found: ClipWalks, tracks: Sequence[int]) -> list[Walk]:
    if unknown := set(tracks) - set(found.tracks):
        listed = "\n  ".join(describe_tracks(found))
        raise GaitwatchError(
            f"{found.source} has no walk on track {min(unknown)}. It has:\n  {listed}"
        )
    walks = [walk for walk in found.walks if walk.track in tracks]
    for a, b in itertools.pairwise(walks):
        if a.end >= b.start:
            raise GaitwatchError(
                f"{found.source}: tracks {a.track} and {b.track} walk at the same time, "
                "so they are two people."
            )
    return walks
