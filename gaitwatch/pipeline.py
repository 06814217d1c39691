"""The one way that a frame goes, for `run`, `enroll`, `identify`, the window and the benchmarks.

source -> follow people -> silhouette -> walk -> embedding -> verdict
"""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass

from gaitwatch.matching.matcher import Matcher
from gaitwatch.matching.naming import Naming
from gaitwatch.matching.snapshot import Snapshot
from gaitwatch.matching.verdict import Result
from gaitwatch.segmenting.boxes import Segmenter
from gaitwatch.sources.frame import Frame
from gaitwatch.support.threads import ahead
from gaitwatch.tracking.follower import Followed, Follower
from gaitwatch.walks.collector import Collector

DECODED_AHEAD, FOLLOWED_AHEAD = 4, 6  # Frames


@dataclass(frozen=True)
class Step:
    snapshot: Snapshot | None  # None where the picture breaks off
    results: list[Result]


class Pipeline:
    """One source's. `matcher` gives the gallery as it is at each frame."""

    def __init__(self, source: str, segmenter: Segmenter, matcher: Callable[[], Matcher]) -> None:
        self.follower = Follower(segmenter)
        self.collector = Collector(segmenter.name)
        self._naming = Naming(source)
        self._matcher = matcher

    def _judge(self, followed: Followed | None) -> Step:
        matcher = self._matcher()
        ended = self.collector.step(followed, matcher.model)
        results = self._naming.step(ended, self.collector.walks, matcher)
        if followed is None:
            self._naming.break_off()
            return Step(None, results)
        return Step(Snapshot.of(followed, self.collector, self._naming), results)

    def run(self, frames: Iterable[Frame | None], hurried: bool) -> Generator[Step, None, None]:
        """`hurried` runs the stages side by side. That ends a file sooner, and delays a camera."""
        frames = ahead(frames, DECODED_AHEAD) if hurried else frames
        following = self.follower.follow(frames)
        with closing(ahead(following, FOLLOWED_AHEAD) if hurried else following) as stage:
            yield from map(self._judge, stage)
        yield self._judge(None)
