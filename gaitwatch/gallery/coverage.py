"""Which way a walk goes, and which of a person's walks add the least."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

TOWARDS, LEFT, AWAY, RIGHT = DIRECTIONS = ("towards", "left", "away", "right")
HEAD_ON = 40.0  # Degrees off the camera's axis, within which a walk comes or goes
MOST_CONFIRMED = 40  # Walks of one person. Those that were enrolled are never dropped.


def direction_of(view: float | None) -> str | None:
    """A view is in degrees: 0 towards the camera, 90 to the picture's left."""
    if view is None:
        return None
    turn = (view + 180) % 360 - 180
    if abs(turn) < HEAD_ON or abs(turn) > 180 - HEAD_ON:
        return TOWARDS if abs(turn) < 90 else AWAY
    return LEFT if turn > 0 else RIGHT


@dataclass(frozen=True)
class StoredWalk:
    id: int
    scene: str
    segmenter: str
    sighting: int | None  # The confirmed sighting that it came from, if it was not enrolled
    frames: int
    fps: float
    added_at: float
    seen_at: float  # When a camera saw it or, for a clip, when it was added
    view: float | None

    @property
    def direction(self) -> str | None:
        return direction_of(self.view)


def _least_needed(walks: Sequence[StoredWalk]) -> StoredWalk:
    """The oldest of those that most others repeat: in day, then in direction, then in camera."""

    def kinds(walk: StoredWalk) -> list[tuple[object, ...]]:
        day = date.fromtimestamp(walk.seen_at)
        return [(walk.scene, walk.direction, day), (walk.scene, walk.direction), (walk.scene,)]

    counts = Counter(kind for walk in walks for kind in kinds(walk))
    confirmed = [walk for walk in walks if walk.sighting is not None]
    return max(confirmed, key=lambda walk: ([counts[kind] for kind in kinds(walk)], -walk.seen_at))


def surplus_of(walks: Sequence[StoredWalk]) -> list[StoredWalk]:
    """The confirmed walks past the cap. The rest cover the most cameras, directions and days."""
    kept, dropped = list(walks), []
    for _ in range(sum(walk.sighting is not None for walk in walks) - MOST_CONFIRMED):
        dropped.append(_least_needed(kept))
        kept.remove(dropped[-1])
    return dropped
