"""Outlines and blurring, for the window and for saved video."""

import cv2
import numpy as np

from gaitwatch.matching.snapshot import COLLECTING, UNUSABLE, Shown, Snapshot
from gaitwatch.matching.verdict import LIKELY, NAMED, STRANGER, UNCLEAR
from gaitwatch.support.arrays import Array

BLOCKS = 28  # Along the picture's longer side: far too coarse to show a face
SKIP = 4  # One pixel in so many, each way, is enough to average a block.
STRANGER_ROOM = np.array((-0.12, -0.08, 0.12, 0.05))  # Body heights blurred around their box
COLOURS = {  # Red, green and blue, for each kind of person in view
    NAMED: (46, 204, 113),
    LIKELY: (250, 214, 60),
    STRANGER: (255, 140, 66),
    UNCLEAR: (190, 170, 235),
    COLLECTING: (77, 171, 247),
    UNUSABLE: (190, 190, 190),
}


def outlines_of(person: Shown) -> list[Array]:
    """Polygons in the frame's pixels: the body's outline, or its box where there is no mask."""
    box, mask = person.box, person.mask
    if mask is None:
        return [box[[[0, 1], [2, 1], [2, 3], [0, 3]]]]
    found, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_TC89_L1)
    return [box[:2] + (o[:, 0] + 0.5) * (box[2:] - box[:2]) / mask.shape[::-1] for o in found]


def _cover(canvas: Array, box: Array, scale: Array) -> None:
    roomy = box + (box[3] - box[1]) * STRANGER_ROOM
    left, top, right, bottom = (roomy * np.tile(scale, 2)).clip(0).astype(int)
    canvas[top : bottom + 1, left : right + 1] = 0


def with_strangers_blurred(snapshot: Snapshot, image: Array) -> Array:
    """Blur all but the bodies of the named, since anything else may be someone who was not found.

    `image` is the snapshot's picture at any size.
    """
    size = image.shape[1::-1]
    scale = np.array(size) / snapshot.frame.size
    sharp = np.zeros(image.shape[:2], np.uint8)
    for person in snapshot.people:
        if person.named and person.mask is not None and not person.reason:
            outlines = [(outline * scale).astype(np.int32) for outline in outlines_of(person)]
            cv2.fillPoly(sharp, outlines, (255,))
    for box in [person.box for person in snapshot.people if not person.named] + snapshot.outside:
        _cover(sharp, box, scale)
    blocks = [max(1, side * BLOCKS // max(size)) for side in size]
    coarse = cv2.resize(image[::SKIP, ::SKIP], blocks, interpolation=cv2.INTER_AREA)
    return cv2.copyTo(image, sharp, cv2.resize(coarse, size))
