"""The one alignment, shared by the pipeline, the dataset readers and the synthetic walkers."""

import cv2
import numpy as np

from gaitwatch.segmenting import HEIGHT, WIDTH
from gaitwatch.support.arrays import Array

SPECK_SHARE = 0.035  # Of the largest piece's area. A severed head or shin is larger than this.
PIECE_GAP = 0.15  # Of the body's height: how far from the body a piece of it may lie.
BODY_LEVEL = 127  # A mask's pixels above this are body.
LEAST_ROWS, LEAST_COLUMNS = 4, 2  # Anything smaller is a speck.


def _solid(mask: Array) -> Array:
    return (mask > BODY_LEVEL).view(np.uint8)


def _is_near(piece: Array, body: Array) -> bool:
    """For two outlines."""
    left, top, width, height = cv2.boundingRect(body)
    piece_left, piece_top, piece_width, piece_height = cv2.boundingRect(piece)
    gap_across = max(piece_left - (left + width), left - (piece_left + piece_width))
    gap_down = max(piece_top - (top + height), top - (piece_top + piece_height))
    return max(gap_across, gap_down) <= PIECE_GAP * max(height, piece_height)


def cleaned(mask: Array) -> Array:
    """The body's pieces, with holes filled. A speck above the head would change the scale."""
    outlines, _ = cv2.findContours(_solid(mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return mask
    largest, *others = sorted(outlines, key=cv2.contourArea, reverse=True)
    least_area = SPECK_SHARE * cv2.contourArea(largest)
    kept = [largest]
    for piece in others:
        if cv2.contourArea(piece) >= least_area and _is_near(piece, np.concatenate(kept)):
            kept.append(piece)
    return cv2.drawContours(np.zeros_like(mask), kept, -1, (255,), cv2.FILLED)


def bounds(mask: Array) -> tuple[int, int, int, int]:
    """Left, top, width and height of a mask's body. All zero when it is empty."""
    left, top, width, height = cv2.boundingRect(_solid(mask))
    return left, top, width, height


def _centre_of(body: Array) -> float:
    """The median column of mass, to a fraction of a pixel: whole pixels make the trunk jitter."""
    columns = body.sum(axis=0, dtype=np.float32)
    running = columns.cumsum()
    half = running[-1] / 2
    middle = int(running.searchsorted(half))
    overshoot = (running[middle] - half) / max(columns[middle], 1.0)
    return middle + 1 - overshoot


def align(mask: Array) -> Array | None:
    """Scale a uint8 mask's body to 64 rows and centre it on 44 columns. None if it is empty."""
    mask = cleaned(mask)
    left, top, width, height = bounds(mask)
    if height < LEAST_ROWS or width < LEAST_COLUMNS:
        return None
    size = (max(1, round(width * HEIGHT / height)), HEIGHT)
    how = cv2.INTER_AREA if height > HEIGHT else cv2.INTER_LINEAR
    body = cv2.resize(mask[top : top + height, left : left + width], size, interpolation=how)
    shift = np.array([[1, 0, WIDTH / 2 - _centre_of(body)], [0, 1, 0]], np.float32)
    return cv2.warpAffine(body, shift, (WIDTH, HEIGHT))
