"""Telling walking from standing."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gaitwatch.support.arrays import Array

LEAST_SPEED = 0.15  # Body heights a second, across the picture
LEAST_GROWTH = 0.025  # Relative change of height a second: someone walking at or from the camera
LEAST_STRIDING = 0.035  # Change in the legs' outline, over their area
STRIDING_S = 0.45  # That change is looked for over this long: most of a step.
LEG_ROWS = slice(40, None)


@dataclass(frozen=True)
class Moment:
    """One person in one frame."""

    time: float
    box: Array
    silhouette: Array


def striding(earlier: Array, later: Array) -> float:
    before, after = earlier[LEG_ROWS], later[LEG_ROWS]
    area = cv2.sumElems(before)[0] + cv2.sumElems(after)[0]
    return cv2.norm(before, after, cv2.NORM_L1) / (area + 1)


def _legs_move(recent: Sequence[Moment]) -> bool:
    *earlier, latest = recent
    lately = [m for m in earlier if latest.time - m.time < STRIDING_S] or earlier[-1:]
    return any(striding(m.silhouette, latest.silhouette) >= LEAST_STRIDING for m in lately)


def _body_moves(recent: Sequence[Moment]) -> bool:
    """By a straight line fitted to each side of the box."""
    times = np.array([moment.time for moment in recent])
    times -= times.mean()
    boxes = np.array([moment.box for moment in recent])
    height = boxes[-1, 3] - boxes[-1, 1]
    left, top, right, bottom = times @ boxes / (times @ times) / height  # Heights a second
    speed = np.hypot(left + right, top + bottom) / 2
    growth = abs(bottom - top)
    return bool(speed > LEAST_SPEED or growth > LEAST_GROWTH)


def is_walking(recent: Sequence[Moment]) -> bool:
    """The legs move, and so does the body: across the picture, or in size."""
    return _legs_move(recent) and _body_moves(recent)
