"""A synthetic person, and the silhouettes of their walks."""

import numpy as np

from gaitwatch.support.arrays import Array
from training.synthetic.body import Body, mesh
from training.synthetic.cameras import BODY_ROWS, CANVAS, MaskErrors, Viewpoint
from training.synthetic.clothes import Outfit, draw_hair, draw_outfit
from training.synthetic.gait import Gait
from training.synthetic.raster import fill_hull, fill_triangles


class Walker:
    """The same seed and number always give the same person."""

    def __init__(self, seed: int, number: int) -> None:
        self.rng = np.random.default_rng([seed, number])
        self.body = Body.draw(self.rng)
        self.gait = Gait.draw(self.rng)
        self.hair = draw_hair(self.body, self.rng)
        self.usual = draw_outfit(self.body, self.hair, self.rng, coat=self.rng.random() < 0.25)

    def outfit(self, condition: str) -> Outfit:
        """`nm` is the usual clothes, `bg` those with a bag, `cl` clothes not worn before."""
        if condition == "cl":
            return draw_outfit(self.body, self.hair, self.rng, coat=self.rng.random() < 0.45)
        return self.usual.carrying(self.body, self.rng) if condition == "bg" else self.usual

    def moving(self, outfit: Outfit, time: Array) -> Array:
        """The surface (frames, points, 3) on one walk, which passes the origin half way."""
        gait = self.gait.on_one_walk(self.rng)
        posed = self.body.pose(outfit.surface, outfit.weights, gait, gait.angles(time, self.rng))
        posed[..., 0] += (self.body.speed(gait) * (time - time.mean()))[:, None]
        return posed

    def masks(self, condition: str, view: Viewpoint, errors: MaskErrors, time: Array) -> Array:
        """One walk as (frames, 144, 112) masks, each framed on the walker."""
        outfit = self.outfit(condition)
        posed = self.moving(outfit, time)
        if np.ptp(time) > 2:  # The camera keeps pace with a long walk, so that the view holds.
            posed[..., 0] -= posed[..., 0].mean(axis=1, keepdims=True) * (1 - 2 / np.ptp(time))
        seen = view.project(posed)[..., :2]
        low, high = seen.min(axis=1, keepdims=True), seen.max(axis=1, keepdims=True)
        scale = BODY_ROWS / (high - low)[..., 1:]
        points = (seen - (low + high) / 2) * scale + np.array(CANVAS[::-1], "f4") / 2
        masks = np.zeros((len(time), *CANVAS), np.uint8)
        faces = mesh()["faces"]
        white = np.full(len(faces), 255, np.uint8)
        for mask, frame in zip(masks, np.ascontiguousarray(points), strict=True):
            fill_triangles(mask, frame, faces, white)
            for drape in outfit.drapes:
                fill_hull(mask, frame[drape], 255)
        return errors.apply(masks, self.rng)
