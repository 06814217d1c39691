"""Who is where in each frame, and whether their silhouette can be used."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gaitwatch.segmenting.boxes import EVERYONE, Scope, Segmenter, covered, overlaps, stacked
from gaitwatch.sources.bars import Box, picture_box
from gaitwatch.sources.frame import Frame
from gaitwatch.support.arrays import Array
from gaitwatch.tracking.background import Background
from gaitwatch.tracking.reasons import Reason
from gaitwatch.tracking.searches import Searches, Window, stirred_window
from gaitwatch.tracking.track import Track
from gaitwatch.tracking.tracker import Tracker
from gaitwatch.tracking.turns import TurnFinder

LEAST_HEIGHT = 36  # Pixels. A smaller person gives no silhouette worth the name.
BORDER = 0.008  # Body heights from the picture's edge within which a part may be missing
BAR_BORDER = 0.02  # The same for a bar below the picture, whose edge is blurred
# The segmenter often stops short of a bar, so legs that reached one may still be behind it:
BAR_MEMORY_S, BAR_REACH = 1.5, 0.45  # for this long, while within so many body heights of it.
MOST_WIDTH = 0.85  # Of its height. A wider mask is not one walking person.
MOST_COVERED = 0.15  # Of a person's box, by someone who is not clearly behind them
BEHIND = 0.08  # Body heights by which the feet of someone behind are higher in the picture
CROSSING = 0.35  # Overlap of two boxes at which their tracks may swap
CROWD, ENOUGH_MASKS = 4, 30  # Among so many, whoever has given so many is seen every other frame.
STEADY_HITS = 4  # Detections, after which a track's prediction can bridge a skipped frame
RESTFUL = (Reason.OVERLAPPED, Reason.TOO_SMALL)  # These people are seen every other frame too.

Zone = Sequence[tuple[float, float]]  # A polygon, in fractions of the frame's width and height


@dataclass(frozen=True)
class Seen:
    """One person in one frame."""

    track: int
    box: Array
    mask: Array | None
    unusable: Reason | None
    doubtful: bool = False  # The track may be on another person from here on.
    place: Array | None = None  # Its box against the background, where the camera may have moved


@dataclass(frozen=True)
class Followed:
    frame: Frame
    people: list[Seen]
    tracks: set[int]  # Those still open, seen in this frame or not
    outside: list[Array]  # Boxes of people outside the zone
    turned: Reason | None = None  # Someone has just shown that the picture is not upright.


def touches_border(box: Array, picture: Box) -> bool:
    left, top, right, bottom = box.tolist()
    room = min(left - picture[0], top - picture[1], picture[2] - right, picture[3] - bottom)
    return room < max(1.0, BORDER * (bottom - top))


def _hidden_and_crossing(boxes: Array) -> tuple[Array, Array]:
    """For each box: whether someone in front covers it, and whether it crosses another."""
    others = ~np.eye(len(boxes), dtype=bool)
    feet, heights = boxes[:, 3], boxes[:, 3] - boxes[:, 1]
    behind = feet < (feet - BEHIND * heights)[:, None]
    hidden = (covered(boxes, boxes) > MOST_COVERED) & others & ~behind
    crossing = (overlaps(boxes, boxes) > CROSSING) & others
    return hidden.sum(axis=1) > 0, crossing.sum(axis=1) > 0


def _legs_behind_bar(track: Track, box: Array, frame: Frame, picture: Box) -> bool:
    """It must see every frame, since it notes on the track when the legs reach the bar."""
    if picture[3] == frame.size[1]:
        return False
    room = (picture[3] - box[3]) / (box[3] - box[1])
    if room < BAR_BORDER:
        track.at_bar_at = frame.time
    return bool(room < BAR_REACH and frame.time - track.at_bar_at < BAR_MEMORY_S)


def _unusable(box: Array, cut_off: bool, overlapped: bool) -> Reason | None:
    if cut_off:
        return Reason.CUT_OFF
    if box[3] - box[1] < LEAST_HEIGHT:
        return Reason.TOO_SMALL
    return Reason.OVERLAPPED if overlapped else None


def _whole_mask(track: Track) -> Array | None:
    left, top, right, bottom = track.detection.box
    is_upright = right - left < MOST_WIDTH * (bottom - top)
    return track.detection.mask if is_upright and not track.partial else None


def _pace(track: Track, person: Seen, detected: bool, in_crowd: bool) -> None:
    """Decide whether a track sits out the next frame."""
    if person.doubtful:
        track.masks = 0
    elif person.mask is not None and not person.unusable:
        track.masks += 1
    takes_turns = in_crowd and track.masks > ENOUGH_MASKS
    can_wait = takes_turns or person.unusable in RESTFUL
    track.resting = detected and track.hits >= STEADY_HITS and can_wait


class Follower:
    """Follows the people of one source."""

    def __init__(self, segmenter: Segmenter, zone: Zone = ()) -> None:
        self.zone = zone
        self._segmenter = segmenter
        self._tracker = Tracker()
        self._searches: Searches | None = None
        self._background = Background()
        self._turns = TurnFinder(segmenter)
        self._size = (0, 0)
        self._picture: Box = (0, 0, 0, 0)  # Within its bars

    def _in_zone(self, box: Array) -> bool:
        if not self.zone:
            return True
        width, height = self._size
        feet = float(box[0] + box[2]) / 2 / width, min(float(box[3]) / height, 1.0)
        return cv2.pointPolygonTest(np.array(self.zone, "f4"), feet, False) >= 0

    def _search_due(self, frame: Frame, stirred: list[Window]) -> Scope | None:
        if self._searches is None:
            self._searches = Searches(frame)
            return EVERYONE
        lost = (track.predict(frame.time) for track in self._tracker.lost(frame.time))
        return self._searches.due(frame, stirred, [stirred_window(frame, box) for box in lost])

    def _people(self, frame: Frame) -> list[Seen]:
        time, people = frame.time, []
        tracks = self._tracker.expected(time)
        boxes = stacked([track.box_at(time) for track in tracks])
        rows = zip(tracks, boxes, *_hidden_and_crossing(boxes), strict=True)
        picture = self._picture
        for track, box, hidden, crossing in rows:
            cut_off = _legs_behind_bar(track, box, frame, picture) or touches_border(box, picture)
            reason = _unusable(box, cut_off, hidden or crossing)
            detected = track.seen_at == time
            if not detected and (not track.is_proven or reason is Reason.CUT_OFF):
                track.resting = False  # It was nobody, or they have left the picture.
                continue
            doubtful = bool(crossing) or (detected and track.doubtful)
            mask = _whole_mask(track) if detected else None
            place = self._background.steadied(box)
            people.append(Seen(track.number, box, mask, reason, doubtful, place))
            _pace(track, people[-1], detected, in_crowd=len(tracks) >= CROWD)
        return people

    def _break_off(self) -> None:
        """The next frame does not follow on from the last, so every track ends."""
        self._tracker.tracks = []
        self._searches = None
        self._turns.break_off()

    def step(self, frame: Frame) -> Followed:
        if frame.after_break or frame.size != self._size:
            self._break_off()
        self._size = frame.size
        tracks = self._tracker.expected(frame.time)
        expected = [track.predict(frame.time) for track in tracks]
        stirred = [stirred_window(frame, box) for box in expected]
        search = self._search_due(frame, stirred)
        if not self._tracker.tracks:
            self._background = Background()
        if not (search or self._tracker.tracks or self._segmenter.needs_every_frame):
            return Followed(frame, [], set(), [])
        if search:  # Bars seldom change, so they are not looked for in every frame.
            self._picture = picture_box(frame.image)
        looked_for = [box for box, track in zip(expected, tracks, strict=True) if not track.resting]
        detections = self._segmenter.find(frame, looked_for, search)
        self._tracker.update(frame, detections)
        self._background.step(frame, stirred)
        turned = self._turns.step(frame, detections, search is not None)
        people = self._people(frame)  # Those outside the zone too: they can hide others.
        inside = [person for person in people if self._in_zone(person.box)]
        outside = [person.box for person in people if not self._in_zone(person.box)]
        numbers = {track.number for track in self._tracker.tracks}
        return Followed(frame, inside, numbers, outside, turned)

    def follow(self, frames: Iterable[Frame | None]) -> Generator[Followed | None, None, None]:
        """None, in and out, is a break in the picture."""
        for frame in frames:
            if frame is None:
                self._break_off()
            yield self.step(frame) if frame else None
