"""A synthetic person, and the silhouettes of their walks."""

import numpy as np

from gaitwatch.support.arrays import Array
from training.synthetic.body import Body, turn
from training.synthetic.cameras import BODY_ROWS, CANVAS, MaskErrors, Viewpoint
from training.synthetic.clothes import Outfit, draw_hair, draw_legwear, draw_top, dressed
from training.synthetic.gait import Gait
from training.synthetic.mesh import mesh
from training.synthetic.raster import fill_hull, fill_triangles

USUAL_COAT_CHANCE = 0.2
OTHER_COAT_CHANCE = 0.45  # Higher, since putting on a coat is the change that is hard to see past
SAME_LEGWEAR_CHANCE = 0.5  # People change their tops more often than their trousers and shoes.
BEND_CHANCE = 0.15  # That a walk rounds a corner
BEND, WANDER = 25.0, 4.0  # Degrees a second: the spread of turning at a corner, and elsewhere


class Walker:
    """The same seed and number always give the same person."""

    def __init__(self, seed: int, number: int) -> None:
        self.rng = np.random.default_rng([seed, number])
        self.body = Body.draw(self.rng)
        self.gait = Gait.draw(self.rng)
        self.hair = draw_hair(self.body, self.rng)
        self.legwear = draw_legwear(self.body, self.rng)
        top = draw_top(self.body, self.rng, coat=self.rng.random() < USUAL_COAT_CHANCE)
        self.usual = dressed(self.body, self.hair, top, self.legwear)

    def _other_outfit(self) -> Outfit:
        top = draw_top(self.body, self.rng, coat=self.rng.random() < OTHER_COAT_CHANCE)
        same_legwear = self.rng.random() < SAME_LEGWEAR_CHANCE
        legwear = self.legwear if same_legwear else draw_legwear(self.body, self.rng)
        return dressed(self.body, self.hair * self.rng.uniform(0.7, 1.3), top, legwear)

    def outfit(self, condition: str) -> Outfit:
        """`nm` is the usual clothes, `bg` those with a bag, `cl` clothes not worn before."""
        if condition == "cl":
            return self._other_outfit()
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
        turning = self.rng.normal(0, BEND if self.rng.random() < BEND_CHANCE else WANDER)
        posed = posed @ turn(2, np.radians(turning) * (time - time.mean())).astype("f4")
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
