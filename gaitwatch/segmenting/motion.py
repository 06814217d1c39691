"""Silhouettes by background subtraction: no weights, for fixed and thermal cameras."""

from collections.abc import Sequence

import cv2
import numpy as np

from gaitwatch.segmenting.boxes import Detection
from gaitwatch.sources.frame import Frame
from gaitwatch.support.arrays import Array

WORKING_SIDE = 640
LEARNING_RATE = 0.002  # A frame: slow enough not to absorb someone who walks at the camera.
LEAST_HEIGHT = 0.08  # Of the frame's
LEAST_CHANGE = 0.01  # Of a blob's box. Less is the ghost of someone who has left.


class MotionSegmenter:
    """Holds one camera's background."""

    needs_every_frame = True

    def __init__(self) -> None:
        self._previous: Array | None = None

    def find(self, frame: Frame, expected: Sequence[Array], search: bool) -> list[Detection]:
        scale = min(WORKING_SIDE / max(frame.size), 1.0)
        size = [max(1, round(side * scale)) for side in frame.size]
        image = cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA)
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        previous, self._previous = self._previous, grey
        if previous is None or previous.shape != grey.shape:
            self._background = cv2.createBackgroundSubtractorMOG2(
                varThreshold=36, detectShadows=False
            )
            self._background.setVarMin(15)
            self._background.apply(image, learningRate=1)
            return []
        mask = cv2.medianBlur(self._background.apply(image, learningRate=LEARNING_RATE), 3)
        changed = cv2.absdiff(grey, previous) > 12
        # Grown mostly in height, so that the pieces of one body join and neighbours do not.
        joined = cv2.dilate(mask, np.ones((max(size[1] // 25, 3), 3), np.uint8))
        _, labels, blobs, _ = cv2.connectedComponentsWithStats(joined)
        found = []
        for label, (left, top, width, height, _) in enumerate(blobs[1:], 1):
            window = np.s_[top : top + height, left : left + width]
            body = mask[window] * (labels[window] == label)
            x, y, w, h = cv2.boundingRect(body)
            if h > LEAST_HEIGHT * size[1] and w < 1.1 * h and changed[window].mean() > LEAST_CHANGE:
                box = np.array([left + x, top + y, left + x + w, top + y + h]) / scale
                found.append(Detection(box, 1.0, body[y : y + h, x : x + w]))
        return found
