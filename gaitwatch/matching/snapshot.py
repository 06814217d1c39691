"""One frame with everyone in it, as a window or a saved video shows them."""

from collections.abc import Container
from dataclasses import dataclass, replace

from gaitwatch.matching.naming import SETTLED_FRAMES, Naming
from gaitwatch.matching.verdict import NAMED, Candidate, Verdict
from gaitwatch.sources.frame import Frame
from gaitwatch.support.arrays import Array
from gaitwatch.tracking.follower import Followed
from gaitwatch.tracking.reasons import Reason
from gaitwatch.walks.collector import Collector
from gaitwatch.walks.walk import Walk

COLLECTING, UNUSABLE = "collecting", "unusable"


@dataclass(frozen=True)
class Shown:
    """A person in view."""

    walk: Walk  # In progress
    box: Array
    mask: Array | None  # It covers the box, at any scale.
    silhouette: Array | None
    reason: Reason | None  # Why this frame was not used
    progress: float  # 1 once the walk has had a fair chance of a name
    verdict: Verdict | None
    view: float | None

    @property
    def track(self) -> int:
        return self.walk.track

    @property
    def named(self) -> Candidate | None:
        return self.verdict.named if self.verdict else None

    @property
    def kind(self) -> str:
        """A verdict's status, or COLLECTING or UNUSABLE."""
        if self.named:
            return NAMED
        if self.reason:
            return UNUSABLE
        return self.verdict.status if self.verdict and self.progress == 1 else COLLECTING

    @property
    def label(self) -> str:
        if self.named:
            return f"{self.named.name} {self.named.score:.2f}"
        if self.reason:
            return self.reason.label
        return f"{COLLECTING} {self.progress:.0%}" if self.kind == COLLECTING else self.kind


@dataclass(frozen=True)
class Snapshot:
    frame: Frame
    people: list[Shown]
    outside: list[Array]  # Boxes of people outside the zone

    @staticmethod
    def of(followed: Followed, collector: Collector, naming: Naming) -> "Snapshot":
        people = []
        for seen in followed.people:
            track = collector.tracks[seen.track]
            judged = naming.judged.get(track.walk)
            shown = Shown(
                walk=track.walk,
                box=seen.box,
                mask=track.mask,
                silhouette=track.silhouette,
                reason=track.reason,
                progress=min(len(track.walk.frames) / SETTLED_FRAMES, 1.0),
                verdict=judged.verdict if judged else None,
                view=judged.view if judged else None,
            )
            people.append(shown)
        return Snapshot(followed.frame, people, followed.outside)

    def ended(self) -> "Snapshot":
        """The last picture of a source that broke off: nobody in it is followed any longer."""
        return Snapshot(self.frame, [], [])

    def among(self, people: Container[str]) -> "Snapshot":
        """With no name but those of the people with these ids."""
        kept = [replace(p, verdict=p.verdict and p.verdict.among(people)) for p in self.people]
        return replace(self, people=kept)
