"""Keeping each person on one track from frame to frame."""

import itertools

import numpy as np

from gaitwatch.segmenting.boxes import Detection, centres, covered, overlaps, stacked
from gaitwatch.sources.frame import Frame
from gaitwatch.support.arrays import Array
from gaitwatch.tracking.track import COAST_S, Track, look_of

LEAST_NEW_SCORE = 0.35  # Of a detection that starts a track
LOST_S = 2.5  # A search can give someone their track back for this long,
UNPROVEN_LOST_S = 0.25  # or for this long if the track may be a false detection.
YOUNG = 5  # Detections. A track of no more may be on only a part of its person.
PART = 0.75  # A box with this much inside another is of the same person.
CROWDED = 0.2  # A box with this much inside another is partly of someone else.

# Whether a detection may be a track's person:
LEAST_FIT = 0.2  # Overlap of the two boxes, or their nearness
NEARNESS_WEIGHT = 0.6  # Nearness says less than overlap.
REACH, REACH_PER_S = 0.45, 0.6  # Body heights from the prediction at which nearness is zero
MOST_SIZE_CHANGE = 0.3  # Logarithm of the ratio of heights, for nearness to count
LEAST_RETURNING_LOOK = 0.7  # Someone who was lost must have clothes this much alike.

# Which of those pairs is taken first. These add to the fit:
LOOK_WEIGHT = 1.5  # for clothes that are alike, which tell crossing people apart;
UNSEEN_COST_PER_S = 0.1  # against a track that has not been seen lately;
RESTING_COST = 0.2  # against one that was not looked for in this frame;
YOUTH_COST = 0.3  # and against a young one, which may be a second track on the same person.


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._numbers = itertools.count(1)

    def expected(self, time: float) -> list[Track]:
        return [track for track in self.tracks if time - track.seen_at <= COAST_S]

    def lost(self, time: float) -> list[Track]:
        return [track for track in self.tracks if time - track.seen_at > COAST_S]

    def _predicted(self, time: float) -> Array:
        return stacked([track.predict(time) for track in self.tracks])

    def _fit(self, time: float, boxes: Array, unseen: Array) -> Array:
        """How well each box lies where each track is expected: (tracks, boxes)."""
        predicted = self._predicted(time)
        heights = predicted[:, 3:] - predicted[:, 1:2]
        apart = np.linalg.norm(centres(predicted)[:, None] - centres(boxes), axis=2)
        reach = heights * (REACH + REACH_PER_S * unseen)
        nearness = 1 - apart / (reach + 1e-6)
        size_change = abs(np.log((boxes[:, 3] - boxes[:, 1] + 1) / (heights + 1)))
        nearness *= size_change < MOST_SIZE_CHANGE
        return np.maximum(overlaps(predicted, boxes), NEARNESS_WEIGHT * nearness)

    def _pairs(self, time: float, boxes: Array, looks: list[Array]) -> list[tuple[int, int]]:
        """Indices of tracks, each with that of its detection."""
        if not self.tracks or not looks:
            return []
        unseen = np.array([[time - track.seen_at] for track in self.tracks])
        resting = np.array([[track.resting] for track in self.tracks])
        alike = np.array([track.look for track in self.tracks]) @ np.array(looks).T
        fit = self._fit(time, boxes, unseen)
        allowed = (fit > LEAST_FIT) & ((unseen <= COAST_S) | (alike > LEAST_RETURNING_LOOK))
        worth = fit + LOOK_WEIGHT * alike - UNSEEN_COST_PER_S * unseen - RESTING_COST * resting
        worth -= YOUTH_COST * np.array([[track.hits <= YOUNG] for track in self.tracks])
        worth[~allowed] = -np.inf
        pairs = []
        # Best first. An optimal solver tracks no better, and is slow to import.
        while worth.max() > -np.inf:
            row, column = divmod(int(worth.argmax()), worth.shape[1])
            worth[row] = worth[:, column] = -np.inf
            pairs.append((row, column))
        return pairs

    def _start(self, time: float, detection: Detection, look: Array) -> None:
        """A young track inside the new box was on only a part of that person, as they came in."""
        inside = covered(self._predicted(time), detection.box[None])[:, 0] > PART
        pairs = zip(self.tracks, inside, strict=True)
        self.tracks = [track for track, is_part in pairs if not is_part or track.hits > YOUNG]
        self.tracks.append(Track(next(self._numbers), time, detection, look))

    def update(self, frame: Frame, detections: list[Detection]) -> None:
        boxes = stacked([detection.box for detection in detections])
        looks = [look_of(frame.image, box) for box in boxes]
        by_others = covered(boxes, boxes)
        np.fill_diagonal(by_others, 0)
        most_covered = by_others.max(axis=1, initial=0)

        pairs = self._pairs(frame.time, boxes, looks)
        for row, column in pairs:
            crowded = bool(most_covered[column] > CROWDED)
            self.tracks[row].update(frame.time, detections[column], looks[column], crowded)

        taken = {column for _, column in pairs}
        for index, detection in enumerate(detections):
            is_new = index not in taken and most_covered[index] <= PART
            if is_new and detection.score >= LEAST_NEW_SCORE:
                self._start(frame.time, detection, looks[index])

        def is_open(track: Track) -> bool:
            return frame.time - track.seen_at <= (LOST_S if track.is_proven else UNPROVEN_LOST_S)

        self.tracks = list(filter(is_open, self.tracks))
