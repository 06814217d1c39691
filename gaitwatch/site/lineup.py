"""Telling a clip's tracks apart, so that a user can say which of them is the person."""

from collections.abc import Collection, Mapping
from pathlib import Path

import cv2
import numpy as np

from gaitwatch.matching.snapshot import Snapshot
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import UsageError
from gaitwatch.support.files import replacing

PICTURE_ROWS = 192  # How tall a track's picture is
NUMBER_ROWS = 36  # Above it, for its number
LEAST_COLUMNS = 72  # Room for three digits
GAP = 6  # Pixels between pictures
PER_ROW = 10
WHITE = (255, 255, 255)
PICTURE_FILES = (".png", ".jpg", ".jpeg")


class Lineup:
    """Takes in a clip's snapshots, and keeps a picture and a place for each track."""

    def __init__(self) -> None:
        self.pictures: dict[int, Array] = {}
        self._places: dict[int, str] = {}
        # For each set of tracks that were in view together: their order when they first were
        self._orders: dict[frozenset[int], list[int]] = {}

    def note(self, snapshot: Snapshot) -> None:
        frame = snapshot.frame
        in_order = sorted(snapshot.people, key=lambda person: person.box[0] + person.box[2])
        order = [person.track for person in in_order]
        self._orders.setdefault(frozenset(order), order)
        for person in snapshot.people:
            if person.track in self.pictures or not person.walk.is_long_enough:
                continue
            left, top, right, bottom = person.box.clip(0).astype(int)
            size = (max(round(PICTURE_ROWS * (right - left) / (bottom - top)), 1), PICTURE_ROWS)
            crop = frame.image[top:bottom, left:right]
            self.pictures[person.track] = cv2.resize(crop, size, interpolation=cv2.INTER_AREA)
            across = (left + right) / 2 / frame.size[0]
            third = ("left", "middle", "right")[min(int(3 * across), 2)]
            self._places[person.track] = f"from the {third}, {bottom - top} pixels tall"

    def group(self, tracks: Collection[int]) -> list[int]:
        """Those tracks from left to right, if most of them were in view together."""
        together = ([t for t in order if t in tracks] for order in self._orders.values())
        largest = max(together, key=len, default=[])
        return largest if len(largest) > max(len(tracks) / 2, 1) else []

    def places(self, group: list[int]) -> dict[int, str]:
        ranks = {track: f"{n} of {len(group)} from the left" for n, track in enumerate(group, 1)}
        return self._places | ranks


def _numbered(track: int, picture: Array) -> Array:
    spare = max(LEAST_COLUMNS - picture.shape[1], 0) + GAP
    tile = cv2.copyMakeBorder(picture, NUMBER_ROWS, GAP, 0, spare, cv2.BORDER_CONSTANT, value=WHITE)
    baseline = (GAP, NUMBER_ROWS - GAP)
    return cv2.putText(tile, str(track), baseline, cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 0, 0), 2)


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in PICTURE_FILES:
        raise UsageError(f"{path}: a picture's name must end in .png or .jpg.")


def save_lineup(pictures: Mapping[int, Array], path: Path) -> None:
    """The tracks' pictures side by side under their numbers, for the file's owner alone."""
    tiles = [_numbered(track, pictures[track]) for track in sorted(pictures)]
    rows = [np.hstack(tiles[start : start + PER_ROW]) for start in range(0, len(tiles), PER_ROW)]
    width = max(row.shape[1] for row in rows)
    filled = [np.pad(r, ((0, 0), (0, width - r.shape[1]), (0, 0)), "maximum") for r in rows]
    with replacing(path) as partial:
        partial.write_bytes(cv2.imencode(path.suffix, np.vstack(filled))[1].tobytes())
