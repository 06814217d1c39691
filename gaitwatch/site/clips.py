"""What the pipeline finds in a recorded clip: a video, photographs or silhouettes."""

import itertools
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace

from gaitwatch.matching.matcher import Matcher
from gaitwatch.matching.naming import Naming
from gaitwatch.matching.snapshot import Shown, Snapshot
from gaitwatch.matching.verdict import Result
from gaitwatch.pipeline import Pipeline
from gaitwatch.segmenting.boxes import Segmenter
from gaitwatch.site.lineup import Lineup
from gaitwatch.sources.address import is_device
from gaitwatch.sources.recordings import Recording, is_silhouettes, open_recording
from gaitwatch.sources.source import Source
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.progress import Progress
from gaitwatch.support.text import counted
from gaitwatch.tracking.reasons import Reason, no_walk
from gaitwatch.walks.faults import commonest, faults_among
from gaitwatch.walks.folders import folder_walks
from gaitwatch.walks.walk import Walk

MOST_CLIP_S = 3600.0
COMPANY_S = 1.0  # Someone who moves beside the walker for this long might be the one meant,
COMPANY_HEIGHT = 0.5  # if they are at least this share of the walker's height.


@dataclass
class ClipWalks:
    source: str
    results: list[Result]  # The final verdict on each walk, in the order in which they began
    warning: str = ""
    pictures: dict[int, Array] = field(default_factory=dict)  # Of each track, to choose by
    places: dict[int, str] = field(default_factory=dict)  # Where in the picture each track is
    company: bool = False  # Someone who gave no walk was moving there at the same time.

    @property
    def walks(self) -> list[Walk]:
        return [result.walk for result in self.results]

    @property
    def tracks(self) -> list[int]:
        return sorted({walk.track for walk in self.walks})

    def fit_to_enrol(self) -> "ClipWalks":
        """Without its flawed walks. It raises their cause if there are no others."""
        faults = faults_among(self.walks)
        kept = [result for result in self.results if not faults[result.walk]]
        if len(kept) == len(self.results):
            return self
        cause = commonest({walk: fault for walk, fault in faults.items() if fault})
        assert cause
        if not kept:
            raise no_walk(self.source, Counter([cause]))
        left_out = counted(len(self.results) - len(kept), "walk")
        warning = f"{self.source}: left out {left_out}: {cause.label}."
        # Whoever was left out may be the person who is meant.
        company = self.company or {result.walk.track for result in kept} != set(self.tracks)
        return replace(self, results=kept, warning=warning, company=company)


def _height(person: Shown) -> float:
    return float(person.box[3] - person.box[1])


def _companions(snapshot: Snapshot) -> list[int]:
    """The tracks that move beside someone who is walking, and have no walk themselves."""
    heights = [_height(person) for person in snapshot.people if person.walk.is_long_enough]
    if not heights:
        return []
    near = (p for p in snapshot.people if _height(p) > COMPANY_HEIGHT * max(heights))
    return [p.track for p in near if not p.walk.is_long_enough and p.reason is not Reason.STANDING]


def _too_long(name: str) -> GaitwatchError:
    return GaitwatchError(
        f"{name}: past the limit of 60 minutes for a clip. Cut it, or use `gaitwatch run`."
    )


def _not_a_clip(name: str) -> GaitwatchError:
    return GaitwatchError(f"{name}: this is a live camera, not a clip. Use `gaitwatch run`.")


def _hint(source: str, results: list[Result]) -> str:
    """Where nobody is named and all walks share a fault or an odd figure, that may be why."""
    if any(result.person for result in results):
        return ""
    [reason, *others] = {result.walk.fault or result.walk.oddity for result in results}
    return f"{source}: {reason.label}. {reason.remedy}" if reason and not others else ""


def _number_from_the_left(found: ClipWalks, lineup: Lineup) -> None:
    """People who walk together become tracks 1, 2 and so on, as they stand in the picture."""
    tracks = found.tracks
    group = lineup.group(tracks)
    in_order = group + [track for track in tracks if track not in group]
    numbers = dict(zip(in_order, itertools.count(1) if group else tracks, strict=False))
    found.pictures = {numbers[t]: p for t, p in lineup.pictures.items() if t in numbers}
    found.places = {numbers[t]: p for t, p in lineup.places(group).items() if t in numbers}
    for walk in found.walks:
        walk.track = numbers[walk.track]
        walk.split_from = walk.split_from and numbers.get(walk.split_from)


def _read_recording(
    recording: Recording, pipeline: Pipeline, fps: float, progress: Progress
) -> ClipWalks:
    found, lineup = ClipWalks(recording.name, []), Lineup()
    beside: Counter[int] = Counter()  # Frames, by track
    with closing(pipeline.run(recording.frames(fps), hurried=True)) as steps:
        for step in steps:
            found.results += [result for result in step.results if result.final]
            if step.snapshot is None:
                continue
            if step.snapshot.frame.time > MOST_CLIP_S:
                raise _too_long(recording.name)
            lineup.note(step.snapshot)
            beside.update(_companions(step.snapshot))
            progress(min(step.snapshot.frame.time / (recording.duration or MOST_CLIP_S), 1.0))
    notes = [recording.damage(), recording.assumed()]
    if not found.results:
        reasons = {reason: n for reason, n in pipeline.collector.outcomes.items() if reason}
        raise no_walk(found.source, Counter(reasons), " ".join(filter(None, notes)))
    found.results.sort(key=lambda result: result.start_s)
    found.warning = "\n".join(filter(None, [*notes, _hint(found.source, found.results)]))
    walkless = beside.keys() - found.tracks
    found.company = any(beside[track] >= COMPANY_S * fps for track in walkless)
    _number_from_the_left(found, lineup)
    return found


def _read_silhouettes(source: Source, matcher: Matcher) -> ClipWalks:
    naming = Naming(source.address)
    walks = folder_walks(source, matcher.model.fps)
    return ClipWalks(source.address, [naming.final(walk, matcher) for walk in walks])


def read_clip(
    source: Source,
    segmenter: Callable[[], Segmenter],
    matcher: Matcher,
    progress: Progress,
) -> ClipWalks:
    try:
        if is_device(source.address):
            raise _not_a_clip(source.name)
        if is_silhouettes(source):
            return _read_silhouettes(source, matcher)
        with closing(open_recording(source)) as recording:
            if recording.is_live:
                raise _not_a_clip(source.name)
            if recording.duration > MOST_CLIP_S:
                raise _too_long(source.name)
            pipeline = Pipeline(source.name, segmenter(), lambda: matcher)
            return _read_recording(recording, pipeline, matcher.model.fps, progress)
    except OSError as error:
        message = f"{source.name}: cannot be read ({error.strerror}). Check the path."
        raise GaitwatchError(message) from None
