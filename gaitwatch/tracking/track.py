"""One person's track: where they are, how they move, and the colours of their clothes."""

from dataclasses import dataclass

import cv2
import numpy as np

from gaitwatch.segmenting.boxes import Detection, centres
from gaitwatch.support.arrays import Array

COAST_S = 0.55  # An unseen person is still looked for at their predicted place for this long.
LONGEST_SURE_GAP_S = 0.55  # Someone who is found after longer may be someone else.
LONGEST_PREDICTION_S = 1.5  # People seldom keep straight on for longer.
SHORTEST_STEP_S = 0.02  # Frames that are stamped closer would give wild velocities.
UNPROVEN_HITS = 2  # Detections. A track of no more may be a false one.
WHOLE_BODY = 0.89  # Of the track's height. A shorter detection has missed a part.
KEPT_HEIGHT = 0.8  # Of what a partial detection misses, so that the track shrinks only slowly
MOST_HEAD_JUMP = 0.25  # Body heights from where it was expected. More is someone else's head.
CHANGED_LOOK = 0.6  # Clothes less alike than this from one frame to the next are someone else's.
VELOCITY_AXES = (1, 0.6)  # Heads bob, so a step up or down says less than one across.

LOOK_AREA = (0.25, 0.15, 0.5, 0.7)  # Left, top, width and height in a box, clear of its background
LOOK_SAMPLES = (12, 32)  # Columns, rows
LOOK_BINS = [5, 5, 5]  # For blue, green and red


@dataclass(frozen=True)
class Gains:
    """The share of each error that one detection corrects."""

    velocity: float
    centre: float
    size: float
    look: float


ALONE = Gains(velocity=0.3, centre=0.85, size=0.6, look=0.25)
IN_A_CROWD = Gains(velocity=0.12, centre=0.6, size=0.25, look=0.03)  # A box is partly another's.


def look_of(image: Array, box: Array) -> Array:
    """The colours of the upper and lower body, as a unit vector. Used only to keep tracks apart."""
    size = box[2:] - box[:2]
    left, top = box[:2] + size * LOOK_AREA[:2]
    step_x, step_y = size * LOOK_AREA[2:] / LOOK_SAMPLES
    sampling = np.array([[step_x, 0, left], [0, step_y, top]])
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(
        image, sampling, LOOK_SAMPLES, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    halves = patch[: len(patch) // 2], patch[len(patch) // 2 :]
    counts = np.array([cv2.calcHist([h], [0, 1, 2], None, LOOK_BINS, [0, 256] * 3) for h in halves])
    return np.sqrt(counts.ravel() / counts.sum())


class Track:
    """A steady-velocity filter of the box's centre, with a smoothed size."""

    def __init__(self, number: int, time: float, detection: Detection, look: Array) -> None:
        self.number = number
        self.seen_at = time
        self.detection = detection
        self.look = look
        self.centre = centres(detection.box)
        self.size = detection.box[2:] - detection.box[:2]
        self.velocity = np.zeros(2)  # Pixels a second
        self.hits = 1  # Detections
        self.masks = 0  # Usable ones since it was last in doubt
        self.resting = False  # Its silhouette would add little now, so it sits out the next frame.
        self.partial = False  # Its last detection was of only a part of the body.
        self.at_bar_at = -np.inf  # When its legs last reached a bar below the picture
        self.doubtful = False  # It may have passed to another person in its last update.

    @property
    def is_proven(self) -> bool:
        return self.hits > UNPROVEN_HITS

    def predict(self, time: float) -> Array:
        centre = self.centre + self.velocity * min(time - self.seen_at, LONGEST_PREDICTION_S)
        return np.concatenate([centre - self.size / 2, centre + self.size / 2])

    def box_at(self, time: float) -> Array:
        """Where its whole person is."""
        is_seen_whole = self.seen_at == time and not self.partial
        return self.detection.box if is_seen_whole else self.predict(time)

    def update(self, time: float, detection: Detection, look: Array, crowded: bool) -> None:
        elapsed = max(time - self.seen_at, SHORTEST_STEP_S)
        predicted = self.centre + self.velocity * elapsed
        surprise = centres(detection.box) - predicted
        size = detection.box[2:] - detection.box[:2]
        height, lost_height = self.size[1], self.size[1] - size[1]

        head_jumped = abs(surprise[1] + lost_height / 2) > MOST_HEAD_JUMP * height
        sidestepped = self.is_proven and abs(surprise[0]) > MOST_HEAD_JUMP * height
        self.partial = self.hits > 1 and size[1] < WHOLE_BODY * height
        changed_clothes = not self.partial and float(look @ self.look) < CHANGED_LOOK
        was_gone = elapsed > LONGEST_SURE_GAP_S
        self.doubtful = was_gone or head_jumped or sidestepped or changed_clothes
        if self.partial:  # Usually the legs were missed, so follow the head.
            restored = KEPT_HEIGHT * lost_height
            size = size + np.array((0, restored))
            surprise[1] += 0 if head_jumped else restored / 2

        gains = IN_A_CROWD if crowded else ALONE
        averaging = 1 / self.hits  # A young track is the plain mean of its detections.
        staleness = min(elapsed, 1.0)  # After a second unseen, the old velocity says nothing.
        velocity_gain = max(gains.velocity, averaging, staleness)
        self.velocity = self.velocity + velocity_gain * surprise / elapsed * VELOCITY_AXES
        self.centre = predicted + gains.centre * surprise
        self.size = self.size + max(gains.size, averaging) * (size - self.size)
        mixed = self.look + gains.look * (look - self.look)
        self.look = mixed / np.linalg.norm(mixed)
        self.detection = detection
        self.seen_at = time
        self.hits += 1
