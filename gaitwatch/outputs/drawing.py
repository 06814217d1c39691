"""Outlines and blurring, for the window and for saved video."""

import cv2
import numpy as np

from gaitwatch.pipeline import Shown, Snapshot
from gaitwatch.support.arrays import Array
from gaitwatch.tracking.follower import MOTION_LEVEL

BLOCKS = 28  # Along the picture's longer side: far too coarse to show a face
NAMED, STRANGER, COLLECTING, UNUSABLE = (
    (46, 204, 113),
    (255, 159, 28),
    (77, 171, 247),
    (190, 190, 190),
)


def colour_of(person: Shown) -> tuple[int, int, int]:
    """Red, green, blue."""
    if person.named:
        return NAMED
    return UNUSABLE if person.reason else STRANGER if person.progress == 1 else COLLECTING


def outlines_of(person: Shown) -> list[Array]:
    """Polygons in the frame's pixels: the body's outline, or its box where there is no mask."""
    box, mask = person.seen.box, person.seen.mask
    if mask is None:
        return [box[[[0, 1], [2, 1], [2, 3], [0, 3]]]]
    found, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_TC89_L1)
    return [box[:2] + (o[:, 0] + 0.5) * (box[2:] - box[:2]) / mask.shape[::-1] for o in found]


def with_strangers_blurred(snapshot: Snapshot, image: Array) -> Array:
    """Blur everyone who has no name, and whatever moves, which may be someone not yet found.

    `image` is the snapshot's picture at any size.
    """
    small = snapshot.frame.thumbnail
    hidden = np.zeros_like(small)
    if snapshot.earlier.shape == small.shape:
        moved = (cv2.absdiff(small, snapshot.earlier) > MOTION_LEVEL).view(np.uint8)
        hidden = cv2.dilate(moved, np.ones((9, 7), np.uint8))
    scale = np.array(small.shape[::-1] * 2) / (snapshot.frame.size * 2)
    named = [(p.seen.box, 0) for p in snapshot.people if p.named]
    others = [p.seen.box for p in snapshot.people if not p.named] + snapshot.outside
    for box, value in named + [(box, 1) for box in others]:
        room = (box[3] - box[1]) * np.array((-0.12, -0.08, 0.12, 0.05))
        left, top, right, bottom = ((box + room) * scale).clip(0).astype(int)
        hidden[top : bottom + 1, left : right + 1] = value
    size = image.shape[1::-1]
    blocks = [max(1, side * BLOCKS // max(size)) for side in size]
    coarse = cv2.resize(cv2.resize(image[::4, ::4], blocks, interpolation=cv2.INTER_AREA), size)
    return cv2.copyTo(
        coarse, cv2.resize(hidden, size, interpolation=cv2.INTER_NEAREST), image.copy()
    )
