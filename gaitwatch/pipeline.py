"""One camera's verdicts: followed people in, results out.

source -> find and follow people -> silhouette -> walk -> embedding -> verdict
"""

from dataclasses import dataclass, field, replace

from gaitwatch.matching.matcher import LEAST_NAMED_FRAMES
from gaitwatch.matching.verdict import Candidate, Result, Verdict
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.sources.frame import Frame
from gaitwatch.support.arrays import Array
from gaitwatch.tracking.follower import Followed, Reason, Seen
from gaitwatch.walks.collector import Collector
from gaitwatch.walks.walk import MOST_S, Walk

JUDGE_EVERY = 4  # New frames, while a walk is young
SETTLED_FRAMES, SETTLED_JUDGE_EVERY = 24, 10
KEEP_NAME = 0.9  # Of the threshold. A name already shown stays down to this, and does not flicker.
TAIL_FRAMES = 12  # A named walk's latest frames are checked apart, in case the track has jumped.
STILL_THEM = 0.5  # Of the threshold


def is_due(frames: int, judged_at: int) -> bool:
    """Whether a walk in progress has grown enough since its last verdict for another."""
    if not judged_at:
        return frames >= LEAST_NAMED_FRAMES
    return frames >= judged_at + (
        JUDGE_EVERY if judged_at < SETTLED_FRAMES else SETTLED_JUDGE_EVERY
    )


@dataclass(frozen=True)
class Shown:
    """A person in view, as a window or a saved video shows them."""

    seen: Seen
    reason: Reason | None
    progress: float
    verdict: Verdict | None
    silhouette: Array | None
    view: float | None
    walk: Walk

    @property
    def named(self) -> Candidate | None:
        return self.verdict.named if self.verdict else None

    @property
    def label(self) -> str:
        if self.named:
            return f"{self.named.name} {self.named.score:.2f}"
        if self.reason:
            return self.reason.label
        return "stranger" if self.progress == 1 else f"collecting {self.progress:.0%}"


@dataclass(frozen=True)
class Snapshot:
    frame: Frame
    people: list[Shown]
    outside: list[Array]
    earlier: Array  # A thumbnail from a moment before, to tell what moves

    def ended(self) -> "Snapshot":
        """The last picture of a source that broke off: nobody in it is followed any longer."""
        boxes = [person.seen.box for person in self.people]
        return Snapshot(self.frame, [], self.outside + boxes, self.earlier)


@dataclass
class _Judged:
    frames: int = 0
    verdict: Verdict | None = None
    view: float | None = None
    tail_checked: int = TAIL_FRAMES
    matcher: object = None

    @property
    def person(self) -> str | None:
        return self.verdict.named.id if self.verdict and self.verdict.named else None


@dataclass
class Pipeline:
    recogniser: Recogniser
    source: str
    scene: str
    collector: Collector = field(default_factory=Collector)
    _judged: dict[Walk, _Judged] = field(default_factory=dict)
    _finished: list[Result] = field(default_factory=list)  # Named walks that others may overlap

    def step(self, followed: Followed | None) -> list[Result]:
        """Take in one frame, or None where the picture breaks off."""
        ended = self.collector.step(followed) if followed else self.collector.end_all_but(set())
        for track in self.collector.tracks.values():
            if self._has_jumped(track.walk):
                ended += track.end(drop_last=TAIL_FRAMES)
        results = [self._final(walk) for walk in ended]
        for track in self.collector.tracks.values():
            if track.walk.progress == 1 and (result := self._interim(track.walk)):
                results.append(result)
        now = followed.frame.time if followed else -1.0
        self._finished = [r for r in self._finished if 0 <= now - r.end_s < 2 * MOST_S]
        return results

    def _verdict(self, walk: Walk, verdict: Verdict) -> Verdict:
        """One person cannot be on two tracks at once: the first to be named keeps the name."""
        taken = {j.person for other, j in self._judged.items() if other.track != walk.track}
        taken |= {
            r.verdict.named.id
            for r in self._finished
            if r.verdict.named and r.walk.track != walk.track and r.end_s >= walk.start
        }
        return verdict.unnamed() if verdict.named and verdict.named.id in taken else verdict

    def _final(self, walk: Walk) -> Result:
        shown = self._judged.pop(walk, _Judged()).verdict
        result = Result.of(
            self.source, walk, self._verdict(walk, self.recogniser.judge(walk, self.scene))
        )
        walk.close()
        if result.person:
            self._finished.append(result)
        elif shown and shown.named:
            self._finished.append(Result.of(self.source, walk, shown))
        return result

    def _interim(self, walk: Walk) -> Result | None:
        judged, matcher = self._judged.setdefault(walk, _Judged()), self.recogniser.matcher
        outdated = judged.verdict and judged.matcher is not matcher
        if not (outdated or is_due(len(walk.frames), judged.frames)):
            return None
        before, verdict = judged.person, self.recogniser.judge(walk, self.scene)
        for best in verdict.candidates[:1]:
            if best.id == before and best.score >= KEEP_NAME * matcher.tuning.threshold:
                verdict = Verdict(best, verdict.candidates)
        judged.verdict, judged.frames, judged.matcher = (
            self._verdict(walk, verdict),
            len(walk.frames),
            matcher,
        )
        judged.view = walk.embedding(matcher.model).view
        return (
            Result.of(self.source, walk, judged.verdict, final=False)
            if judged.person != before
            else None
        )

    def _has_jumped(self, walk: Walk) -> bool:
        judged = self._judged.get(walk)
        if not judged or not judged.person or len(walk.frames) < judged.tail_checked + TAIL_FRAMES:
            return False
        judged.tail_checked = len(walk.frames)
        tail = Walk(walk.track, walk.times[-TAIL_FRAMES:], walk.frames[-TAIL_FRAMES:])
        least = STILL_THEM * self.recogniser.matcher.tuning.threshold
        candidates = self.recogniser.judge(tail, self.scene).candidates
        return not any(c.id == judged.person and c.score >= least for c in candidates[:2])

    def snapshot(self, followed: Followed, earlier: Array) -> Snapshot:
        people = []
        for seen in followed.people:
            track = self.collector.tracks[seen.track]
            judged = self._judged.get(track.walk, _Judged())
            # Nobody is shown as a stranger before their walk has had a fair chance of a name.
            progress = min(len(track.walk.frames) / SETTLED_FRAMES, 1.0)
            people.append(
                Shown(
                    replace(seen, mask=track.mask),
                    track.reason,
                    progress,
                    judged.verdict,
                    track.silhouette,
                    judged.view,
                    track.walk,
                )
            )
        return Snapshot(followed.frame, people, followed.outside, earlier)
