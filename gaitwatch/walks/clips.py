"""The walks in a recorded clip: a video, or a folder of silhouettes."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gaitwatch.segmenting.align import align, bounds, cleaned
from gaitwatch.segmenting.boxes import Segmenter
from gaitwatch.sources.folder import masks_in, numbered_images
from gaitwatch.sources.frame import Sampler
from gaitwatch.sources.video import Video, is_stream
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.threads import ahead
from gaitwatch.tracking.follower import LEAST_HEIGHT, Followed, Follower, Reason, touches_border
from gaitwatch.walks.collector import LEAST_STRIDING, Collector, striding
from gaitwatch.walks.walk import MOST_S, Walk

MOST_CLIP_S = 3600.0
COMPANY_S = 1.0
FOLDER_FPS = 25.0
MOST_HEIGHT_ERROR = 0.12  # Against neighbouring frames. More means a lost head or lost legs.
Progress = Callable[[float], None]  # Told the share done. It may raise to cancel.


@dataclass
class ClipWalks:
    source: str
    walks: list[Walk]
    warning: str = ""
    pictures: dict[int, Array] = field(default_factory=dict)  # Of each track, to choose by
    places: dict[int, str] = field(default_factory=dict)  # Where in the picture each track began
    company: bool = False  # Someone who gave no walk was moving there at the same time.

    @property
    def tracks(self) -> list[int]:
        return sorted({walk.track for walk in self.walks})


def no_walk(source: str, reasons: Counter[Reason]) -> GaitwatchError:
    reason = reasons.most_common(1)[0][0] if reasons else Reason.NOBODY
    return GaitwatchError(f"{source}: no usable walk: {reason.label}. {reason.remedy}")


def _note_tracks(
    found: ClipWalks, followed: Followed, collector: Collector, beside: Counter[int]
) -> None:
    """Keep what a user needs to tell the clip's tracks apart."""
    tracks = collector.tracks
    walking = {p.track: p for p in followed.people if tracks[p.track].walk.progress == 1}
    for number in walking.keys() - found.pictures.keys():
        left, top, right, bottom = walking[number].box.clip(0).astype(int)
        step = max((bottom - top) // 128, 1)
        found.pictures[number] = followed.frame.image[top:bottom:step, left:right:step].copy()
        third = min(3 * (left + right) // (2 * followed.frame.size[0]), 2)
        found.places[number] = (
            f"from the {('left', 'middle', 'right')[third]}, {bottom - top} pixels tall"
        )
    tallest = max((p.box[3] - p.box[1] for p in walking.values()), default=np.inf)
    for person in followed.people:
        near = person.box[3] - person.box[1] > tallest / 2
        if (
            near
            and person.track not in walking
            and tracks[person.track].reason is not Reason.STANDING
        ):
            beside[person.track] += 1


def video_walks(
    source: str, segmenter: Callable[[], Segmenter], fps: float, progress: Progress
) -> ClipWalks:
    with closing(Video(source)) as video:
        too_long = GaitwatchError(
            f"{video.name}: past the limit of 60 minutes for a clip. Cut it, "
            "or use `gaitwatch run`."
        )
        if video.duration > MOST_CLIP_S or (is_stream(source) and not video.is_recording):
            raise too_long
        follower, collector, found = Follower(segmenter()), Collector(), ClipWalks(video.name, [])
        beside: Counter[int] = Counter()  # Frames in which a track moved while another walked
        stages = ahead((follower.step(f) for f in ahead(video.frames(fps), 4)), 2)
        with closing(stages):
            for followed in stages:
                if followed.frame.time > MOST_CLIP_S:
                    raise too_long
                found.walks += collector.step(followed)
                _note_tracks(found, followed, collector, beside)
                progress(min(followed.frame.time / (video.duration or MOST_CLIP_S), 1.0))
        found.walks += collector.end_all_but(set())
        if not found.walks:
            reasons = Counter({r: n for r, n in collector.outcomes.items() if r})
            raise GaitwatchError(f"{no_walk(video.name, reasons)} {video.damage()}".strip())
        found.walks.sort(key=lambda walk: walk.start)
        found.warning = video.damage()
        found.company = any(
            n >= COMPANY_S * fps for t, n in beside.items() if t not in found.tracks
        )
        return found


def usable_masks(
    masks: Iterable[tuple[int, Array]], dropped: Counter[Reason]
) -> Iterator[tuple[int, Array]]:
    """Align a walk's masks. Ones that were cropped or aligned already may touch the border."""
    rows = []
    for place, mask in masks:
        x, y, w, h = bounds(mask := cleaned(mask))
        if (silhouette := align(mask)) is None:
            dropped[Reason.NOBODY] += 1
        else:
            cut = touches_border(np.array([x, y, x + w, y + h]), mask.shape[1::-1])
            rows.append((place, silhouette, h, cut, h > 0.9 * len(mask)))
    cropped = 2 * sum(fills for *_, fills in rows) > len(rows)
    heights = [row[2] for row in rows]
    for i, (place, silhouette, height, cut, _) in enumerate(rows):
        usual = np.median(heights[max(i - 6, 0) : i + 7])
        if (cut and not cropped) or abs(height / usual - 1) > MOST_HEIGHT_ERROR:
            dropped[Reason.CUT_OFF] += 1
        elif height < LEAST_HEIGHT:
            dropped[Reason.TOO_SMALL] += 1
        else:
            yield place, silhouette


def folder_walks(source: str, folder_fps: float, fps: float) -> ClipWalks:
    images, sampler = numbered_images(Path(source)), Sampler(fps)
    sampled = [(place, path) for place, path in images if sampler.wants(place / folder_fps)]
    dropped: Counter[Reason] = Counter()
    usable = list(usable_masks(masks_in(sampled), dropped))
    if not usable and not dropped:
        raise GaitwatchError(
            f"{source}: no silhouette images here. Give a video, or a folder of one walk's "
            "white-on-black masks."
        )
    walks = []
    for _, piece in itertools.groupby(
        usable, lambda row: (row[0] - usable[0][0]) / folder_fps // MOST_S
    ):
        walk = Walk(1)
        for place, silhouette in piece:
            walk.add(place / folder_fps, silhouette)
        if walk.progress < 1:
            dropped[Reason.TOO_SHORT] += len(walk.frames)
        elif np.median(list(map(striding, walk.frames, walk.frames[3:]))) < LEAST_STRIDING:
            dropped[Reason.STANDING] += len(walk.frames)
        else:
            walks.append(walk)
    if not walks:
        raise no_walk(source, dropped)
    return ClipWalks(source, walks)
