"""How the camera itself moves, so that people's movement is judged against the background."""

from collections.abc import Sequence

import cv2
import numpy as np

from gaitwatch.segmenting.boxes import centres
from gaitwatch.sources.frame import Frame
from gaitwatch.support.arrays import Array
from gaitwatch.tracking.searches import Window

CHANGE_LEVEL = 4  # Grey levels. Sensor noise in a thumbnail is less.
LEAST_CHANGED = 0.015  # Of the background. With less changing the camera is fixed, at no cost.
MOST_CORNERS = 40
CORNER_QUALITY = 0.003  # Of the best corner's. It is low, so that grass and asphalt count.
CORNER_SPACING = 9  # Thumbnail pixels, so that no one object holds most of the corners
LEAST_CORNERS = 6  # That must agree on the camera's move,
LEAST_AGREEING = 0.4  # and the share of all corners that must.
AGREEMENT = 1.0  # Thumbnail pixels by which a corner may miss that move
FLOW_WINDOW = (15, 15)  # Thumbnail pixels


def _move(before: Array, after: Array, background: Array, scale: Array) -> Array | None:
    """The (2, 3) map from places in the later frame to those in the earlier, if there is one."""
    changed = np.count_nonzero(cv2.absdiff(before, after) * background > CHANGE_LEVEL)
    if changed <= LEAST_CHANGED * cv2.countNonZero(background):
        return None
    corners = cv2.goodFeaturesToTrack(
        after, MOST_CORNERS, CORNER_QUALITY, CORNER_SPACING, mask=background
    )
    if corners is None or len(corners) < LEAST_CORNERS:
        return None
    earlier, _, _ = cv2.calcOpticalFlowPyrLK(
        after, before, corners, corners.copy(), winSize=FLOW_WINDOW
    )
    move, agreeing = cv2.estimateAffinePartial2D(
        corners * scale, earlier * scale, ransacReprojThreshold=AGREEMENT * scale.max()
    )
    needed = max(LEAST_CORNERS, LEAST_AGREEING * len(corners))
    return move if move is not None and agreeing.sum() >= needed else None


class Background:
    """Follows the background for as long as anyone is in view."""

    def __init__(self) -> None:
        self._thumbnail: Array | None = None
        self._to_first: Array | None = None  # (3, 3), once the camera has moved

    def step(self, frame: Frame, stirred: Sequence[Window]) -> None:
        """`stirred` is where the people are."""
        before, after = self._thumbnail, frame.thumbnail
        self._thumbnail = after
        if before is None or before.shape != after.shape:
            return
        background = np.ones_like(after)
        for window in stirred:
            background[window] = 0
        scale = np.divide(frame.size, after.shape[::-1], dtype=np.float32)
        if (move := _move(before, after, background, scale)) is not None:
            so_far = np.eye(3) if self._to_first is None else self._to_first
            self._to_first = so_far @ np.vstack([move, (0, 0, 1)])

    def steadied(self, box: Array) -> Array:
        """Where a box would lie if the camera had not panned or zoomed."""
        if self._to_first is None:
            return box
        centre = self._to_first[:2] @ (*centres(box), 1)
        half = np.hypot(*self._to_first[0, :2]) * (box[2:] - box[:2]) / 2
        return np.concatenate([centre - half, centre + half])
