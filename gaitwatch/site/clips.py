"""What the pipeline finds in a recorded clip: a video, or a folder of silhouettes."""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

from gaitwatch.matching.matcher import Matcher
from gaitwatch.matching.naming import Naming
from gaitwatch.matching.snapshot import Shown, Snapshot
from gaitwatch.matching.verdict import Result
from gaitwatch.pipeline import Pipeline
from gaitwatch.segmenting.boxes import Segmenter
from gaitwatch.sources.address import shown
from gaitwatch.sources.frame import Frame
from gaitwatch.sources.source import Source
from gaitwatch.sources.video import Video
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.progress import Progress
from gaitwatch.tracking.reasons import Reason, no_walk
from gaitwatch.walks.folders import FOLDER_FPS, folder_walks
from gaitwatch.walks.walk import Walk

MOST_CLIP_S = 3600.0
COMPANY_S = 1.0  # Someone who moves beside the walker for this long might be the one meant,
COMPANY_HEIGHT = 0.5  # if they are at least this share of the walker's height.
PICTURE_ROWS = 128  # About how tall a track's picture is


@dataclass
class ClipWalks:
    source: str
    results: list[Result]  # The final verdict on each walk, in the order in which they began
    warning: str = ""
    pictures: dict[int, Array] = field(default_factory=dict)  # Of each track, to choose by
    places: dict[int, str] = field(default_factory=dict)  # Where in the picture each track began
    company: bool = False  # Someone who gave no walk was moving there at the same time.

    @property
    def walks(self) -> list[Walk]:
        return [result.walk for result in self.results]

    @property
    def tracks(self) -> list[int]:
        return sorted({walk.track for walk in self.walks})


def _height(person: Shown) -> float:
    return float(person.box[3] - person.box[1])


def _note_look(found: ClipWalks, person: Shown, frame: Frame) -> None:
    """Keep what a user needs to tell the clip's tracks apart."""
    left, top, right, bottom = person.box.clip(0).astype(int)
    step = max((bottom - top) // PICTURE_ROWS, 1)
    found.pictures[person.track] = frame.image[top:bottom:step, left:right:step].copy()
    middle = (left + right) / 2 / frame.size[0]
    third = ("left", "middle", "right")[min(int(3 * middle), 2)]
    found.places[person.track] = f"from the {third}, {bottom - top} pixels tall"


def _companions(snapshot: Snapshot) -> list[int]:
    """The tracks that move beside someone who is walking, and have no walk themselves."""
    heights = [_height(person) for person in snapshot.people if person.walk.is_long_enough]
    if not heights:
        return []
    near = (p for p in snapshot.people if _height(p) > COMPANY_HEIGHT * max(heights))
    return [p.track for p in near if not p.walk.is_long_enough and p.reason is not Reason.STANDING]


def _too_long(video: Video) -> GaitwatchError:
    return GaitwatchError(
        f"{video.name}: past the limit of 60 minutes for a clip. Cut it, or use `gaitwatch run`."
    )


def _read_video(
    source: str,
    scene: str,
    segmenter: Callable[[], Segmenter],
    matcher: Matcher,
    progress: Progress,
) -> ClipWalks:
    fps = matcher.model.fps
    with closing(Video(source)) as video:
        if video.duration > MOST_CLIP_S or video.is_live:
            raise _too_long(video)
        pipeline = Pipeline(video.name, scene, segmenter(), lambda: matcher)
        found = ClipWalks(video.name, [])
        beside: Counter[int] = Counter()  # Frames, by track
        with closing(pipeline.run(video.frames(fps), hurried=True)) as steps:
            for step in steps:
                found.results += [result for result in step.results if result.final]
                if step.snapshot is None:
                    continue
                frame = step.snapshot.frame
                if frame.time > MOST_CLIP_S:
                    raise _too_long(video)
                for person in step.snapshot.people:
                    if person.walk.is_long_enough and person.track not in found.pictures:
                        _note_look(found, person, frame)
                beside.update(_companions(step.snapshot))
                progress(min(frame.time / (video.duration or MOST_CLIP_S), 1.0))
        found.warning = video.damage()
    if not found.results:
        reasons = {reason: n for reason, n in pipeline.collector.outcomes.items() if reason}
        raise no_walk(found.source, Counter(reasons), found.warning)
    found.results.sort(key=lambda result: result.start_s)
    walkless = beside.keys() - found.tracks
    found.company = any(beside[track] >= COMPANY_S * fps for track in walkless)
    return found


def _read_folder(source: str, scene: str, folder_fps: float, matcher: Matcher) -> ClipWalks:
    naming = Naming(source, scene)
    walks = folder_walks(source, folder_fps, matcher.model.fps)
    return ClipWalks(source, [naming.final(walk, matcher) for walk in walks])


def read_clip(
    source: Source,
    scene: str,
    segmenter: Callable[[], Segmenter],
    matcher: Matcher,
    progress: Progress,
) -> ClipWalks:
    address = source.address
    try:
        if os.path.isdir(address):  # noqa: PTH112  Path's raises on a long address.
            return _read_folder(address, scene, source.fps or FOLDER_FPS, matcher)
        return _read_video(address, scene, segmenter, matcher, progress)
    except OSError as error:
        message = f"{shown(address)}: cannot be read ({error.strerror}). Check the path."
        raise GaitwatchError(message) from None
