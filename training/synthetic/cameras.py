"""Simulated cameras: where they stand, and the errors of the masks that they give."""

from dataclasses import dataclass

import cv2
import numpy as np

from gaitwatch.support.arrays import Array

CANVAS = (144, 112)  # Rows and columns of a rendered mask
BODY_ROWS = 128


@dataclass(frozen=True)
class Viewpoint:
    azimuth: float  # Degrees: 0 towards the camera, 90 walking to the picture's left, as CASIA-B.
    elevation: float = 5.0  # Degrees above the walker's middle
    distance: float = 8.0  # Metres
    roll: float = 0.0  # Degrees
    stretch: float = 1.0  # Pixel width, as an uncorrected recorder would leave it

    @staticmethod
    def draw(rng: np.random.Generator, azimuth: float) -> "Viewpoint":
        high = rng.random() < 0.18  # Door cameras are high and close.
        return Viewpoint(
            azimuth,
            rng.uniform(15, 42) if high else rng.uniform(-2, 13),
            rng.uniform(3.5, 8) if high else rng.uniform(5, 16),
            rng.normal(0, 1.3),
            rng.lognormal(0, 0.035),
        )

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

    @staticmethod
    def draw(rng: np.random.Generator) -> "MaskErrors":
        if rng.random() < 0.6:  # A network's masks: smooth, with thin limbs fading.
            return MaskErrors(
                rng.uniform(1.2, 3.2), rng.uniform(0.28, 0.55), rng.uniform(0.04, 0.12), 10
            )
        return MaskErrors(  # Background subtraction: ragged, with shadows and holes.
            rng.uniform(0.7, 2.0),
            rng.uniform(0.15, 0.62),
            rng.uniform(0.05, 0.16),
            int(rng.integers(3, 7)),
            rng.uniform(1, 3.5) * (rng.random() < 0.3),
            rng.uniform(0, 0.8) * (rng.random() < 0.6),
        )

    def apply(self, masks: Array, rng: np.random.Generator) -> Array:
        """Spoil (frames, rows, columns) of true masks. Part of the error stays for the walk."""
        rows, columns = CANVAS
        cells = (rows // self.grain, columns // self.grain)
        noise = 0.85 * rng.standard_normal((len(masks), *cells)) + 0.55 * rng.standard_normal(cells)
        levels = (255 * (self.level + self.wobble * noise).clip(0.1, 0.92)).astype(np.uint8)
        for mask, level in zip(masks, levels, strict=True):
            if self.shadow:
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
