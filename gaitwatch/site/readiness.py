"""Whether a person is set up to be recognised, and which of their walks may be someone else's."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gaitwatch.embedding.embedding import view_difference
from gaitwatch.gallery.coverage import AWAY, LEFT, RIGHT, TOWARDS, StoredWalk, direction_of
from gaitwatch.gallery.people import Person
from gaitwatch.matching.matcher import Matcher
from gaitwatch.support.text import name_key

# Enrolled in these three ways, a person is the first candidate in nearly any view.
WAYS = {"towards": {TOWARDS}, "away": {AWAY}, "across": {LEFT, RIGHT}}
LIKE_VIEW = 25.0  # Degrees. Walks that differ by more may not match although they are one person's.
LEAST_PEERS = 2  # Walks of like view that must agree with each other before a third is doubted


def lacking(views: Iterable[float | None]) -> list[str]:
    """The WAYS in which none of these walks goes."""
    directions = set(map(direction_of, views))
    return [way for way, wanted in WAYS.items() if not wanted & directions]


def on_camera(walks: Sequence[StoredWalk], camera: str) -> Counter[str]:
    """How many of the walks this camera filmed, by direction."""
    filmed = (walk for walk in walks if walk.scene == name_key(camera))
    return Counter(walk.direction or "in any direction" for walk in filmed)


def needs(person: Person, walks: Sequence[StoredWalk]) -> list[str]:
    """What the operator should see to, most pressing first."""
    ways = lacking(walk.view for walk in walks)
    found = {
        "consent has expired": person.expired,
        "no consent note": not person.consent.strip(),
        f"lacks a walk {', '.join(ways)}": ways,
    }
    return [need for need, applies in found.items() if applies]


def report(person: Person, walks: Sequence[StoredWalk]) -> dict[str, Any]:
    scenes = sorted({walk.scene for walk in walks} - {""})
    cameras = {scene: dict(on_camera(walks, scene)) for scene in scenes}
    return {"name": person.name, "needs": needs(person, walks), "cameras": cameras}


def odd_ones_out(matcher: Matcher, person: str) -> set[int]:
    """Walks that match none of the person's others from that camera and view, while those agree."""
    enrolled = matcher.enrolled
    owners = [index for index, (other, _) in enumerate(enrolled.people) if other == person]
    rows = np.flatnonzero(np.isin(enrolled.owners, owners)).tolist()
    embeddings = {row: enrolled.embedding(row) for row in rows}

    def is_peer(one: int, other: int) -> bool:
        turn = view_difference(embeddings[one].view, embeddings[other].view)
        return one != other and enrolled.scenes[one] == enrolled.scenes[other] and turn < LIKE_VIEW

    peers = {row: [other for other in rows if is_peer(row, other)] for row in rows}
    supported = {
        row
        for row in rows
        if any(matcher.same_person(embeddings[row], embeddings[other]) for other in peers[row])
    }
    doubted = (row for row in rows if len(supported.intersection(peers[row])) >= LEAST_PEERS)
    return {int(enrolled.walks[row]) for row in doubted if row not in supported}
