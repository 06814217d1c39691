"""Gathering each track's usable silhouettes into walks."""

from collections import Counter, deque
from dataclasses import dataclass

import cv2
import numpy as np

from gaitwatch.segmenting.align import align
from gaitwatch.support.arrays import Array
from gaitwatch.tracking.follower import Followed, Reason, Seen
from gaitwatch.walks.walk import MOST_S, Walk

LONGEST_GAP_S = 1.0  # A longer run of unusable frames ends a walk.
LOOK_BACK_S = 1.05  # Walking is judged over this long, and never over less than the next.
LEAST_LOOK_BACK_S = 0.35
LEAST_SPEED = 0.15  # Body heights a second, across the picture
LEAST_GROWTH = 0.025  # Relative change of height a second: someone walking at or from the camera
LEAST_STRIDING = 0.035  # Change in the legs' outline over a third of a second, over their area
LEG_ROWS = slice(40, None)


def striding(earlier: Array, later: Array) -> float:
    before, after = earlier[LEG_ROWS], later[LEG_ROWS]
    return cv2.norm(before, after, cv2.NORM_L1) / (
        cv2.sumElems(before)[0] + cv2.sumElems(after)[0] + 1
    )


@dataclass
class _Moment:
    time: float
    box: Array
    silhouette: Array


def _is_walking(recent: deque[_Moment]) -> bool:
    """The legs move, and so does the body: across the picture, or in size."""
    latest = recent[-1]
    lately = [m for m in recent if latest.time - m.time < 0.45][:-1] or [recent[-2]]
    if max(striding(m.silhouette, latest.silhouette) for m in lately) < LEAST_STRIDING:
        return False
    times = np.array([m.time for m in recent])
    times -= times.mean()
    boxes = np.array([m.box for m in recent])
    left, top, right, bottom = times @ boxes / (times @ times) / (boxes[-1, 3] - boxes[-1, 1])
    speed = np.hypot(left + right, top + bottom) / 2
    return bool(speed > LEAST_SPEED or abs(bottom - top) > LEAST_GROWTH)


class TrackWalks:
    """One track's walk in progress, and why its other frames were dropped."""

    def __init__(self, track: int) -> None:
        self.walk = Walk(track)
        self.reason: Reason | None = None  # Why the latest frame was not used
        self.dropped: Counter[Reason] = Counter()
        self.silhouette: Array | None = None
        self.mask: Array | None = None  # The latest, to draw in frames that have none
        self.gave_walk = False
        self._recent: deque[_Moment] = deque()
        self._taken_until = -np.inf

    def end(self, drop_last: int = 0) -> list[Walk]:
        """End the walk in progress, and return it if it is long enough."""
        walk, self.walk = self.walk, Walk(self.walk.track)
        walk.shorten(drop_last)
        self._recent.clear()
        if walk.progress < 1:
            self.dropped[Reason.TOO_SHORT] += len(walk.frames)
            return []
        self.gave_walk = True
        return [walk]

    def add(self, time: float, seen: Seen | None) -> list[Walk]:
        over = self.walk.times and (
            time - self.walk.end > LONGEST_GAP_S or time - self.walk.start > MOST_S
        )
        ended = self.end() if over or (seen and seen.doubtful) else []
        if seen is None:
            return ended
        self.mask = self.mask if seen.mask is None else seen.mask
        if seen.unusable:
            self.reason = seen.unusable
            self.dropped[seen.unusable] += 1
        elif seen.mask is not None and (silhouette := align(seen.mask)) is not None:
            self.silhouette = silhouette
            self._consider(_Moment(time, seen.box, silhouette))
        return ended

    def _consider(self, moment: _Moment) -> None:
        recent = self._recent
        recent.append(moment)
        while moment.time - recent[0].time > LOOK_BACK_S:
            recent.popleft()
        if moment.time - recent[0].time < LEAST_LOOK_BACK_S:
            self.reason = None
            self.dropped[Reason.TOO_SHORT] += 1
        elif _is_walking(recent):
            self.reason = None
            for earlier in recent:  # The frames that showed it to be a walk belong to the walk.
                if earlier.time > max(self._taken_until, moment.time - 0.5):
                    self.walk.add(earlier.time, earlier.silhouette)
            self._taken_until = moment.time
        else:
            self.reason = Reason.STANDING
            self.dropped[Reason.STANDING] += 1

    @property
    def main_reason(self) -> Reason:
        return (+self.dropped).most_common(1)[0][0] if +self.dropped else Reason.TOO_SHORT


class Collector:
    """One source's walks. `outcomes` counts ended tracks: None for those that gave a walk."""

    def __init__(self) -> None:
        self.tracks: dict[int, TrackWalks] = {}
        self.outcomes: Counter[Reason | None] = Counter()

    def step(self, followed: Followed) -> list[Walk]:
        """Take in one frame, and return the walks that ended with it."""
        ended = self.end_all_but(followed.tracks)
        seen = {person.track: person for person in followed.people}
        for number in seen.keys() - self.tracks.keys():
            self.tracks[number] = TrackWalks(number)
        for number, track in self.tracks.items():
            ended += track.add(followed.frame.time, seen.get(number))
        return ended

    def end_all_but(self, open_tracks: set[int]) -> list[Walk]:
        ended = []
        for number in sorted(self.tracks.keys() - open_tracks):
            track = self.tracks.pop(number)
            ended += track.end()
            if track.gave_walk or track.dropped.total() > 2:  # Less was a flicker, not a person.
                self.outcomes[None if track.gave_walk else track.main_reason] += 1
        return ended
