"""Keeping each person on one track from frame to frame."""

import itertools

import cv2
import numpy as np

from gaitwatch.segmenting.boxes import Detection, areas, intersections, overlaps, stacked
from gaitwatch.sources.frame import Frame
from gaitwatch.support.arrays import Array

LEAST_NEW_SCORE = 0.35
LEAST_FIT = 0.2
COAST_S = 0.45  # An unseen person is still looked for at their predicted place for this long,
LOST_S = 2.5  # and a search can give them their track back for this long.
PART = 0.75  # A box with this much inside another is of the same person.
YOUNG = 5  # Detections
WHOLE_BODY = 0.89  # Of the track's height
CHANGED_LOOK = 0.6  # Clothes less alike than this from one frame to the next are someone else's.


def _look(image: Array, box: Array) -> Array:
    """The colours of the upper and lower body, as a unit vector. Used only to keep tracks apart."""
    left, top, right, bottom = box
    width, height = right - left, bottom - top
    move = np.array(
        [[width * 0.5 / 12, 0, left + width * 0.25], [0, height * 0.7 / 32, top + height * 0.15]]
    )
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(image, move, (12, 32), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    counts = [
        cv2.calcHist([half], [0, 1, 2], None, [5] * 3, [0, 256] * 3).ravel()
        for half in (patch[:16], patch[16:])
    ]
    return np.sqrt(np.concatenate(counts) / (12 * 32))


class Track:
    """A steady-velocity filter of the box's centre, with a smoothed size."""

    def __init__(self, number: int, time: float, detection: Detection, look: Array) -> None:
        self.number, self.seen_at, self.look = number, time, look
        self.detection = detection
        self.centre = (detection.box[:2] + detection.box[2:]) / 2
        self.size = detection.box[2:] - detection.box[:2]
        self.velocity = np.zeros(2)
        self.hits = 1
        self.masks = 0  # Usable ones since it was last in doubt
        self.resting = False  # Its silhouette would add little now, so it sits out the next frame.
        self.partial = False  # Its last detection was of only a part of the body.
        self.doubtful = False  # It may have passed to another person in its last update.

    def predict(self, time: float) -> Array:
        centre = self.centre + self.velocity * min(time - self.seen_at, 1.5)
        return np.concatenate([centre - self.size / 2, centre + self.size / 2])

    def update(self, time: float, detection: Detection, look: Array, crowded: bool) -> None:
        box, elapsed = detection.box, max(time - self.seen_at, 0.02)
        size = box[2:] - box[:2]
        predicted = self.centre + self.velocity * elapsed
        surprise = (box[:2] + box[2:]) / 2 - predicted
        head_moved = abs(surprise[1] - (size[1] - self.size[1]) / 2) > 0.25 * self.size[1]
        self.partial = self.hits > 1 and size[1] < WHOLE_BODY * self.size[1]
        changed = not self.partial and float(look @ self.look) < CHANGED_LOOK
        self.doubtful = elapsed > COAST_S + 0.1 or head_moved or changed
        if self.partial:  # Usually the legs were missed: follow the head, and shrink only slowly.
            missing = 0.8 * (self.size[1] - size[1])
            size = size + np.array((0, missing))
            surprise[1] += 0 if head_moved else missing / 2
        # Boxes in a crowd are partly someone else's, so they move the estimate less.
        gain = max(0.12 if crowded else 0.3, 1 / self.hits, min(elapsed, 1.0))
        self.velocity = self.velocity + gain * surprise / elapsed * (1, 0.6)
        self.centre = predicted + (0.6 if crowded else 0.85) * surprise
        self.size = self.size + max(0.25 if crowded else 0.6, 1 / self.hits) * (size - self.size)
        mixed = self.look + (0.03 if crowded else 0.25) * (look - self.look)
        self.look = mixed / np.linalg.norm(mixed)
        self.detection, self.seen_at = detection, time
        self.hits += 1


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._numbers = itertools.count(1)

    def expected(self, time: float) -> list[Track]:
        return [track for track in self.tracks if time - track.seen_at <= COAST_S]

    def _pairs(self, time: float, boxes: Array, looks: list[Array]) -> list[tuple[int, int]]:
        if not self.tracks or not looks:
            return []
        predicted = stacked([track.predict(time) for track in self.tracks])
        unseen = np.array([time - track.seen_at for track in self.tracks])[:, None]
        resting = np.array([track.resting for track in self.tracks])[:, None]
        alike = np.array([track.look for track in self.tracks]) @ np.array(looks).T
        heights = predicted[:, 3:] - predicted[:, 1:2]
        apart = (predicted[:, None, :2] + predicted[:, None, 2:] - boxes[:, :2] - boxes[:, 2:]) / 2
        # The longer someone is unseen, the further from the prediction they may turn up.
        near = 1 - np.linalg.norm(apart, axis=2) / (heights * (0.3 + 0.6 * unseen) + 1e-6)
        same_size = abs(np.log((boxes[:, 3] - boxes[:, 1] + 1) / (heights + 1))) < 0.3
        fit = np.maximum(overlaps(predicted, boxes), 0.6 * near * same_size)
        allowed = (fit > LEAST_FIT) & ((unseen <= COAST_S) | (alike > 0.7))
        worth = np.where(allowed, fit + 1.5 * alike - 0.1 * unseen - 0.2 * resting + 0.5, 0)
        pairs = []
        while worth.any():  # Best first. An optimal solver tracks no better, and is slow to import.
            row, column = divmod(int(worth.argmax()), worth.shape[1])
            worth[row], worth[:, column] = 0, 0
            pairs.append((row, column))
        return pairs

    def _drop_parts_of(self, box: Array, time: float) -> None:
        """A young track inside a new box was on only a part of that person, as they came in."""
        boxes = stacked([track.predict(time) for track in self.tracks])
        inside = intersections(boxes, box[None])[:, 0] > PART * areas(boxes)
        self.tracks = [
            t for t, part in zip(self.tracks, inside, strict=True) if not part or t.hits > YOUNG
        ]

    def update(self, frame: Frame, detections: list[Detection]) -> None:
        boxes = stacked([d.box for d in detections])
        looks = [_look(frame.image, box) for box in boxes]
        covered = intersections(boxes, boxes) / (areas(boxes)[:, None] + 1e-6)
        np.fill_diagonal(covered, 0)
        pairs = self._pairs(frame.time, boxes, looks)
        for row, column in pairs:
            crowded = bool(covered[column].max() > 0.2)
            self.tracks[row].update(frame.time, detections[column], looks[column], crowded)
        taken = {column for _, column in pairs}
        for index, detection in enumerate(detections):
            is_part = covered[index].max() > PART  # Of someone who has a box already
            if index not in taken and detection.score >= LEAST_NEW_SCORE and not is_part:
                self._drop_parts_of(detection.box, frame.time)
                self.tracks.append(Track(next(self._numbers), frame.time, detection, looks[index]))
        self.tracks = [
            track
            for track in self.tracks
            if frame.time - track.seen_at <= (LOST_S if track.hits > 2 else 0.25)
        ]
