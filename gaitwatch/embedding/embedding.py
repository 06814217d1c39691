"""What the network makes of a walk."""

from dataclasses import dataclass

import numpy as np

from gaitwatch.support.arrays import Array

VIEW_GROUPS = ("front or back", "diagonal", "side")


@dataclass(frozen=True)
class Embedding:
    vector: Array  # Unit length, and the same for a walk and its mirror image
    view: float | None  # Degrees: 0 towards the camera, 90 walking to the picture's left
    frames: int
    spread: float = 0.0  # The distance between two interleaved halves of the walk


def view_groups(views: Array) -> Array:
    """Indices into VIEW_GROUPS. NaN counts as the side."""
    return np.digitize(abs((np.nan_to_num(views, nan=90) + 90) % 180 - 90), (20, 55))


def view_group(view: float | None) -> int:
    return int(view_groups(np.array(view, float)))


def view_difference(one: float | None, other: float | None) -> float:
    """Degrees between two views, where a walk and its mirror image count as one."""
    if one is None or other is None:
        return 0.0
    return abs(abs((one + 180) % 360 - 180) - abs((other + 180) % 360 - 180))
