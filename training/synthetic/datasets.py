"""Whole datasets of synthetic walkers."""

from collections.abc import Iterator

import numpy as np

from gaitwatch.gallery.packed import Label
from gaitwatch.segmenting.align import align
from gaitwatch.support.arrays import Array
from training.recipe import Synthetic
from training.synthetic.cameras import MaskErrors, Viewpoint
from training.synthetic.walker import Walker

FPS = 10.0
CONDITIONS = {"nm": 0.42, "cl": 0.4, "bg": 0.18}
SIDE_ON = 0.1  # Cameras are often put square to a path, so that view gets this much extra.


def aligned(masks: Array) -> Array:
    return np.array([frame for mask in masks if (frame := align(mask)) is not None])


def varied_walks(plan: Synthetic, number: int) -> Iterator[tuple[Label, Array]]:
    """One person's walks, each before a camera of its own."""
    walker = Walker(plan.seed, number)
    rng = walker.rng
    for walk in range(plan.walks):
        side_on = rng.random() < SIDE_ON
        azimuth = rng.normal(rng.choice([90, 270]), 10) if side_on else rng.uniform(0, 360)
        condition = rng.choice(list(CONDITIONS), p=list(CONDITIONS.values()))
        camera_fps = rng.choice([25, 30])  # Sampling 25 fps at 10 gives uneven steps.
        time = np.ceil(np.arange(plan.frames) * camera_fps / FPS) / camera_fps
        masks = walker.masks(condition, Viewpoint.draw(rng, azimuth), MaskErrors.draw(rng), time)
        yield (
            Label(f"{number:05d}", f"{condition}-{walk:02d}", round(azimuth, 1), FPS),
            aligned(masks),
        )
