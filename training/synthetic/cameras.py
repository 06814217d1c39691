"""Simulated cameras: where they stand, and the errors of the masks that they give."""

from dataclasses import dataclass

import cv2
import numpy as np

from gaitwatch.support.arrays import Array

CANVAS = (144, 112)  # Rows and columns of a rendered mask
BODY_ROWS = 128
HIGH_CHANCE = 0.25  # That a camera looks down, as at a door


@dataclass(frozen=True)
class Viewpoint:
    azimuth: float  # Degrees: 0 towards the camera, 90 walking to the picture's left, as CASIA-B.
    elevation: float = 5.0  # Degrees above the walker's middle
    distance: float = 8.0  # Metres
    roll: float = 0.0  # Degrees
    stretch: float = 1.0  # Pixel width, as an uncorrected recorder would leave it

    @staticmethod
    def draw(rng: np.random.Generator, azimuth: float) -> "Viewpoint":
        if rng.random() < HIGH_CHANCE:
            elevation = rng.triangular(12, 14, 48)
            distance = rng.uniform(3.5, 10)
        else:
            elevation = rng.uniform(-6, 14)
            distance = np.exp(rng.uniform(np.log(4.5), np.log(16)))
        return Viewpoint(azimuth, elevation, distance, rng.normal(0, 1.6), rng.lognormal(0, 0.045))

    def project(self, points: Array) -> Array:
        """(..., 3) in the walker's frame to (..., 3): right, down (both over depth) and depth."""
        azimuth, elevation, roll = np.radians([self.azimuth, self.elevation, self.roll])
        toward = np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]) * np.cos(elevation)
        right = np.array([-np.sin(azimuth), np.cos(azimuth), 0])
        down = np.cross(right, toward)
        right, down = (
            right * np.cos(roll) + down * np.sin(roll),
            down * np.cos(roll) - right * np.sin(roll),
        )
        axes = np.array([right * self.stretch, down, -toward], "f4")
        origin = axes @ (self.distance * toward + (0, 0, 0.9)).astype("f4")
        seen = axes @ np.swapaxes(points, -1, -2) - origin[:, None]
        seen[..., :2, :] /= seen[..., 2:, :]
        return np.swapaxes(seen, -1, -2)


@dataclass(frozen=True)
class MaskErrors:
    """What a segmenter does to the true outline. Lengths are in pixels of a 128-row body."""

    blur: float = 0.8
    level: float = 0.5  # The threshold after blurring: lower makes everyone fatter.
    wobble: float = 0.0  # Smooth noise on that threshold
    grain: int = 8  # The noise's cell size
    shadow: float = 0.0  # Half the height of a shadow at the feet
    dropouts: float = 0.0  # Chance, each frame, that a patch of the body is missed
    feet: float = 0.0  # Rows lost at the bottom, on average
    patches: float = 0.0  # From 0 to 1: how much is missed where clothes look like the background

    @staticmethod
    def draw(rng: np.random.Generator) -> "MaskErrors":
        def sometimes(chance: float, least: float, most: float) -> float:
            return rng.uniform(least, most) if rng.random() < chance else 0.0

        if rng.random() < 0.5:  # A network's masks: smooth, with thin limbs fading.
            return MaskErrors(
                blur=rng.uniform(1.0, 3.8),
                level=rng.uniform(0.25, 0.58),
                wobble=rng.uniform(0.03, 0.12),
                grain=10,
                dropouts=sometimes(0.3, 0, 0.3),
                feet=sometimes(0.5, 0, 5),
                patches=sometimes(0.25, 0, 0.7),
            )
        return MaskErrors(  # Background subtraction: ragged, with shadows and holes.
            blur=rng.uniform(0.6, 2.2),
            level=rng.uniform(0.15, 0.65),
            wobble=rng.uniform(0.05, 0.22),
            grain=int(rng.integers(2, 6)),
            shadow=sometimes(0.35, 1, 4.5),
            dropouts=sometimes(0.5, 0, 0.8),
            feet=sometimes(0.35, 0, 6),
            patches=sometimes(0.5, 0.2, 1),
        )

    def _miss_patches(self, masks: Array, rng: np.random.Generator) -> None:
        """Bands of the body are weak for a whole walk, and blotches of them come and go."""
        bands = 0.6 * rng.standard_normal((6, 1))
        coarse = bands + 0.45 * rng.standard_normal((len(masks), 6, 4))
        fine = 0.45 * rng.standard_normal((len(masks), 24, 20))
        weakness = coarse.repeat(4, axis=1).repeat(5, axis=2) + fine
        bound = 2.3 - 1.3 * self.patches  # From under 1% of the body to about an eighth
        for mask, field in zip(masks, weakness.astype("f4"), strict=True):
            mask[cv2.resize(field, CANVAS[::-1]) > bound] = 0

    def apply(self, masks: Array, rng: np.random.Generator) -> Array:
        """Spoil (frames, rows, columns) of true masks. Part of the error stays for the walk."""
        rows, columns = CANVAS
        cells = (rows // self.grain, columns // self.grain)
        noise = 0.85 * rng.standard_normal((len(masks), *cells)) + 0.55 * rng.standard_normal(cells)
        levels = (255 * (self.level + self.wobble * noise).clip(0.1, 0.92)).astype(np.uint8)
        if self.patches:
            self._miss_patches(masks, rng)
        floor = (rows + BODY_ROWS) // 2
        for mask, level in zip(masks, levels, strict=True):
            if self.feet:
                mask[floor - int(abs(rng.normal(self.feet, 1.5))) :] = 0
            if self.shadow and mask[rows - 24 :].any():
                x, y, w, h = cv2.boundingRect(mask[rows - 24 :])
                size = (int(w * rng.uniform(0.3, 0.6)), round(self.shadow))
                cv2.ellipse(mask, (x + w // 2, rows - 26 + y + h), size, 0, 0, 360, (255,), -1)
            if rng.random() < self.dropouts:
                centre = (int(rng.normal(columns / 2, 10)), int(rng.uniform(20, rows - 10)))
                size = (int(rng.integers(3, 14)), int(rng.integers(2, 8)))
                cv2.ellipse(mask, centre, size, rng.uniform(0, 180), 0, 360, (0,), -1)
            soft = cv2.GaussianBlur(mask, (0, 0), self.blur)
            cv2.compare(soft, cv2.resize(level, (columns, rows)), cv2.CMP_GT, dst=mask)
        return masks
