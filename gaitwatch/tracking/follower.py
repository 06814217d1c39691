"""Who is where in each frame, and whether their silhouette can be used."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import cv2
import numpy as np

from gaitwatch.segmenting.boxes import Segmenter, areas, intersections, overlaps, stacked
from gaitwatch.sources.frame import Frame
from gaitwatch.support.arrays import Array
from gaitwatch.tracking.tracker import Track, Tracker

LEAST_HEIGHT = 36  # Pixels. Recognition weakens below 50, which is what users are asked for.
CROWD, ENOUGH_MASKS = 4, 30  # Among so many, whoever has given so many is seen every other frame.
MOST_WIDTH = 0.85  # Of its height. A wider mask is not one walking person.
MOST_COVERED = 0.15  # Of a person's box, by someone who is not clearly behind them
CROSSING = 0.35  # Overlap of two boxes at which their tracks may swap
# Seconds between searches of the whole frame:
SEARCH_S = 0.55  # while someone is lost, or something moves that no track explains;
HURRIED_SEARCH_S = 0.25  # while that something is large, so that someone near is being missed;
FIRST_SEARCH_S = 0.15  # with nobody in view yet, so that a walk is caught from its start;
ROUTINE_SEARCH_S = 1.8  # with people in view and nothing amiss, for whoever hides beside them.
MUCH_MOTION = 0.002  # Of the picture
MOTION_LEVEL, MOTION_PIXELS = 14, 6  # Grey levels, and how many thumbnail pixels must change so

USABLE = "usable walk"  # What became of a track that needs no Reason

Zone = Sequence[tuple[float, float]]  # A polygon, in fractions of the frame's width and height


class Reason(Enum):
    """Why a person, or a clip, gave no walk; and the remedy."""

    NOBODY = "nobody found", "Use video in which a person's whole body can be seen."
    TOO_SMALL = "too small", "The body must be at least 50 pixels tall: film closer or sharper."
    CUT_OFF = "cut off", "Head and feet must both be in the picture: move the camera back."
    OVERLAPPED = "overlapped", "Film the person walking apart from others."
    STANDING = "standing still", "The person must walk, in any direction."
    TOO_SHORT = "too short", "Film at least one second of walking, and better three."

    def __init__(self, label: str, remedy: str) -> None:
        self.label, self.remedy = label, remedy


RESTFUL = (Reason.OVERLAPPED, Reason.TOO_SMALL)


@dataclass(frozen=True)
class Seen:
    """One person in one frame."""

    track: int
    box: Array
    mask: Array | None
    unusable: Reason | None
    doubtful: bool = False  # The track may be on another person from here on.


@dataclass(frozen=True)
class Followed:
    frame: Frame
    people: list[Seen]
    tracks: set[int]  # Those still open, seen in this frame or not
    outside: list[Array]  # Boxes of people outside the zone


def touches_border(box: Array, size: tuple[int, int]) -> bool:
    margin = max(1.0, 0.008 * (box[3] - box[1]))
    return bool(min(box[0], box[1], size[0] - box[2], size[1] - box[3]) < margin)


class Follower:
    """Follows the people of one source. An empty, still scene costs no inference."""

    def __init__(self, segmenter: Segmenter, zone: Zone = ()) -> None:
        self.zone = zone
        self._segmenter, self._tracker = segmenter, Tracker()
        self._size = (0, 0)
        self._searched_at = -np.inf
        self._reference: Array | None = None  # The thumbnail at the last search
        self._explained: Array | None = None  # Where in it tracks have been since

    def _in_zone(self, box: Array) -> bool:
        feet = (float(box[0] + box[2]) / 2 / self._size[0], min(float(box[3]) / self._size[1], 1.0))
        return not self.zone or cv2.pointPolygonTest(np.array(self.zone, "f4"), feet, False) >= 0

    def _search_due(self, frame: Frame, expected: list[Array]) -> bool:
        small = frame.thumbnail
        if self._reference is not None and self._explained is not None:
            scale = np.array(small.shape[::-1] * 2) / (frame.size * 2)
            for box in expected:
                room = (box[3] - box[1]) * np.array((-0.25, -0.08, 0.25, 0.08))
                left, top, right, bottom = ((box + room) * scale).clip(0).astype(int)
                self._explained[top : bottom + 1, left : right + 1] = 255
            change = cv2.subtract(cv2.absdiff(small, self._reference), self._explained)
            moved = cv2.countNonZero(cv2.threshold(change, MOTION_LEVEL, 1, cv2.THRESH_BINARY)[1])
            if moved > MUCH_MOTION * small.size:
                wait = HURRIED_SEARCH_S if expected else FIRST_SEARCH_S
            elif moved >= MOTION_PIXELS or len(self._tracker.tracks) > len(expected):
                wait = SEARCH_S if expected else FIRST_SEARCH_S
            else:
                wait = ROUTINE_SEARCH_S if expected else np.inf
            if frame.time - self._searched_at < wait:
                return False
        self._reference, self._explained = small, np.zeros_like(small)
        self._searched_at = frame.time
        return True

    def _judged(self, frame: Frame, tracks: list[Track]) -> list[Seen]:
        boxes = stacked(
            [t.detection.box if t.seen_at == frame.time else t.predict(frame.time) for t in tracks]
        )
        heights = boxes[:, 3] - boxes[:, 1]
        others = ~np.eye(len(tracks), dtype=bool)
        behind = boxes[:, 3] < (boxes[:, 3] - 0.08 * heights)[:, None]  # Feet higher in the picture
        covered = intersections(boxes, boxes) / (areas(boxes)[:, None] + 1e-6) * (others & ~behind)
        crossing = overlaps(boxes, boxes) * others > CROSSING
        people = []
        for i, track in enumerate(tracks):
            track.resting = False
            seen, reason = track.seen_at == frame.time, None
            if touches_border(boxes[i], frame.size):
                reason = Reason.CUT_OFF
            elif heights[i] < LEAST_HEIGHT:
                reason = Reason.TOO_SMALL
            elif covered[i].max() > MOST_COVERED or crossing[i].any():
                reason = Reason.OVERLAPPED
            if seen or (track.hits > 2 and reason is not Reason.CUT_OFF):
                doubtful = (seen and track.doubtful) or bool(crossing[i].any())
                upright = boxes[i, 2] - boxes[i, 0] < MOST_WIDTH * heights[i]
                mask = track.detection.mask if seen and upright and not track.partial else None
                track.masks = 0 if doubtful else track.masks + (mask is not None and not reason)
                takes_turns = len(tracks) >= CROWD and track.masks > ENOUGH_MASKS
                track.resting = seen and track.hits > 3 and (reason in RESTFUL or takes_turns)
                people.append(Seen(track.number, boxes[i], mask, reason, doubtful))
        return people

    def break_off(self) -> None:
        """The next frame does not follow on from the last: end every track."""
        self._tracker.tracks, self._reference = [], None

    def step(self, frame: Frame) -> Followed:
        if frame.after_break or frame.size != self._size:
            self.break_off()
        self._size = frame.size
        tracks = self._tracker.expected(frame.time)
        expected = [track.predict(frame.time) for track in tracks]
        search = self._search_due(frame, expected)
        looked_for = [box for box, track in zip(expected, tracks, strict=True) if not track.resting]
        if not (search or self._tracker.tracks or self._segmenter.needs_every_frame):
            return Followed(frame, [], set(), [])
        self._tracker.update(frame, self._segmenter.find(frame, looked_for, search))
        # People outside the zone are followed too: they can hide others, and must be blurred.
        people = self._judged(frame, self._tracker.expected(frame.time))
        inside = [self._in_zone(person.box) for person in people]
        return Followed(
            frame,
            [person for person, within in zip(people, inside, strict=True) if within],
            {track.number for track in self._tracker.tracks},
            [person.box for person, within in zip(people, inside, strict=True) if not within],
        )
