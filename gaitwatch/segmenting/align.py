"""The one alignment, shared by the pipeline, the dataset readers and the synthetic walkers."""

import cv2
import numpy as np

from gaitwatch.segmenting import HEIGHT, WIDTH
from gaitwatch.support.arrays import Array

SPECK_SHARE = 0.035  # Of the largest piece's area. A severed head or shin is larger than this.
PIECE_GAP = 0.15  # Of the body's height: how far from the body a piece of it may lie.


def cleaned(mask: Array) -> Array:
    """The body's pieces, with holes filled. A speck above the head would change the scale."""
    solid = (mask > 127).view(np.uint8)
    outlines, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return mask
    largest, *others = sorted(outlines, key=cv2.contourArea, reverse=True)
    least_area = SPECK_SHARE * cv2.contourArea(largest)
    body, kept = largest, [largest]
    for piece in others:
        x, y, w, h = cv2.boundingRect(body)
        px, py, pw, ph = cv2.boundingRect(piece)
        gap = max(px - x - w, x - px - pw, py - y - h, y - py - ph)
        if cv2.contourArea(piece) >= least_area and gap <= PIECE_GAP * max(h, ph):
            body = np.concatenate([body, piece])
            kept.append(piece)
    return cv2.drawContours(np.zeros_like(mask), kept, -1, (255,), cv2.FILLED)


def bounds(mask: Array) -> tuple[int, int, int, int]:
    """Left, top, width and height of a mask's body. All zero when it is empty."""
    x, y, w, h = cv2.boundingRect((mask > 127).view(np.uint8))
    return x, y, w, h


def align(mask: Array) -> Array | None:
    """Scale a uint8 mask's body to 64 rows and centre it on 44 columns. None if it is empty."""
    mask = cleaned(mask)
    x, y, w, h = bounds(mask)
    if h < 4 or w < 2:
        return None
    size = (max(1, round(w * HEIGHT / h)), HEIGHT)
    how = cv2.INTER_AREA if h > HEIGHT else cv2.INTER_LINEAR
    body = cv2.resize(mask[y : y + h, x : x + w], size, interpolation=how)
    # The median column of mass, to a fraction of a pixel: whole pixels make the trunk jitter.
    columns = body.sum(axis=0, dtype=np.float32)
    running = columns.cumsum()
    middle = int(running.searchsorted(running[-1] / 2))
    centre = middle + 1 - (running[middle] - running[-1] / 2) / max(columns[middle], 1.0)
    shift = np.array([[1, 0, WIDTH / 2 - centre], [0, 1, 0]], np.float32)
    return cv2.warpAffine(body, shift, (WIDTH, HEIGHT))
