"""Clothes, hair and bags: an inflated skin, plus convex drapes for cloth that hangs."""

import itertools
from dataclasses import dataclass

import numpy as np

from gaitwatch.support.arrays import Array
from training.synthetic.body import Body
from training.synthetic.mesh import BONES, SIDES, mesh, share
from training.synthetic.shaping import ripples

TRUNK = ("Hips", "LowerBack", "Spine", "Spine1", "Shoulder")
# A bag: its bone, and its centre from that bone's joint and half size, in metres.
BAGS = (
    ("Spine1", (-0.17, 0.0, -0.08), (0.09, 0.15, 0.2)),
    ("Hips", (-0.02, 0.22, 0.0), (0.16, 0.05, 0.13)),
    ("Hips", (-0.15, -0.1, 0.05), (0.08, 0.15, 0.13)),
    ("Hips", (0.02, -0.27, -0.33), (0.17, 0.05, 0.15)),
)
CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
LUMP_RIPPLES = 8.0  # Radians a metre: a few bulges and folds in each garment
# Rough shares of what adults wear in a temperate street.
TROUSERS_CHANCE = 0.9  # The rest wear something tight.
SHORTS_CHANCE = 0.08  # Of those trousers
SKIRT_CHANCE = 0.04
SLEEVES_CHANCE = 0.7  # Of tops other than coats, as are the next two
LOOSE_CHANCE = 0.75
HOOD_CHANCE = 0.07
COAT_HOOD_CHANCE = 0.3
HAT_CHANCE = 0.04


@dataclass(frozen=True)
class Outfit:
    surface: Array  # (points, 3): the mesh's vertices, then a bag's corners
    weights: Array  # (points, bones)
    drapes: list[Array]  # Each is the indices of points whose convex hull is filled.

    def carrying(self, body: Body, rng: np.random.Generator) -> "Outfit":
        bone, centre, half = BAGS[rng.integers(len(BAGS))]
        box = np.vstack([CORNERS * (1, 1, 0.7), CORNERS * (0.6, 0.7, 1)])
        corners = body.joints[bone] + centre + box * half * rng.uniform(0.7, 1.2, 3)
        weights = np.zeros((len(corners), len(BONES)), "f4")
        weights[:, list(BONES).index(bone)] = 1
        return Outfit(
            np.vstack([self.surface, corners]),
            np.vstack([self.weights, weights]),
            [*self.drapes, len(self.surface) + np.arange(len(corners))],
        )


def draw_hair(body: Body, rng: np.random.Generator) -> Array:
    """How far hair moves each vertex (1229, 3)."""
    x, _, z = (body.vertices - body.joints["Head"]).T
    scalp = share("Head") * ((z - 0.7 * x + 0.02) / 0.05).clip(0, 1)
    depth = scalp * (rng.uniform(0.004, 0.022) + rng.normal(0.03, 0.05) * x)
    if rng.random() < 0.25:  # Long hair fills the nape.
        nape = share("Head", "Neck") * (1 - body.normals[:, 0]).clip(0, 1)
        depth += nape * (z < 0.06) * rng.uniform(0.01, 0.04)
    return depth[:, None] * body.normals


def _tubes(body: Body, bone: str, end: str, top: float, bottom: float) -> Array:
    """Push a pair of limbs out to at least a tube with these radii, as a sleeve or trouser leg."""
    moves = np.zeros_like(body.vertices)
    for side, _, _ in SIDES:
        start = body.joints[side + bone]
        axis = body.joints[side + end] - start
        along = (body.vertices - start) @ axis / (axis @ axis)
        radial = body.vertices - start - along[:, None] * axis
        radius = np.linalg.norm(radial, axis=1) + 1e-6
        gap = (top + (bottom - top) * along.clip(0, 1) - radius).clip(0)
        moves += (share(side + bone) * (along < 1.03) * gap / radius)[:, None] * radial
    return moves


@dataclass(frozen=True)
class Garment:
    moves: Array  # (1229, 3): how far it moves each vertex
    bands: list[tuple[float, float]]  # The heights between which it hangs free of the body


def draw_legwear(body: Body, rng: np.random.Generator) -> Garment:
    """Shoes, and trousers, shorts or a skirt."""
    hip = body.joints["LeftUpLeg"][2]
    depth = share("UpLeg", "Hips") * rng.uniform(0, 0.013)
    depth += share("Foot") * rng.uniform(0.005, 0.025)
    moves = depth[:, None] * body.normals
    if rng.random() < TROUSERS_CHANCE:
        knee = rng.uniform(0.054, 0.086)
        thigh = knee + rng.uniform(0.005, 0.027)
        ankle = knee * rng.uniform(0.72, 1.15)
        moves += _tubes(body, "UpLeg", "Leg", thigh, knee)
        if rng.random() > SHORTS_CHANCE:
            moves += _tubes(body, "Leg", "Foot", knee, ankle)
    skirt = (hip - rng.uniform(0.2, 0.42), hip + 0.1)
    return Garment(moves, [skirt] if rng.random() < SKIRT_CHANCE else [])


def draw_top(body: Body, rng: np.random.Generator, coat: bool) -> Garment:
    """A shirt, jumper or coat, with its collar, sleeves and hood."""
    z = body.vertices[:, 2]
    hip = body.joints["LeftUpLeg"][2]
    chest = body.joints["Spine1"][2]
    thickness = rng.uniform(0.022, 0.065) if coat else rng.triangular(0.004, 0.016, 0.042)
    hem = hip - (rng.triangular(0, 0.06, 0.52) if coat else rng.uniform(-0.1, 0.12))

    covered = share(*TRUNK, "UpLeg") * (z > hem) + rng.uniform(0.4, 1) * share("tArm")
    shoulders = ((z - chest - 0.08) / 0.12).clip(0, 1)
    covered *= 1 - rng.uniform(0, 0.8) * shoulders  # Cloth rests on the shoulders.
    lumps = (0.003 + 0.25 * thickness) * ripples(body.vertices, LUMP_RIPPLES, rng)
    collar = share("Neck") * rng.uniform(0, 0.05 if coat else 0.015)
    moves = (covered * (thickness + lumps) + collar)[:, None] * body.normals

    if coat or rng.random() < SLEEVES_CHANCE:
        arm = rng.uniform(0.038, 0.052)
        elbow = arm + 0.6 * thickness
        moves += _tubes(body, "Arm", "ForeArm", arm, arm + 0.1 * thickness)
        moves += _tubes(body, "ForeArm", "Hand", elbow, elbow * rng.uniform(0.65, 0.95))
    if rng.random() < (COAT_HOOD_CHANCE if coat else HOOD_CHANCE):
        nape = np.exp(-(((z - body.joints["Neck"][2]) / 0.07) ** 2)) * share(*TRUNK, "Neck")
        moves[:, 0] -= nape * (body.normals[:, 0] < 0) * rng.uniform(0.02, 0.08)
    if rng.random() < HAT_CHANCE:
        crown = share("Head") * ((z - z.max() + 0.11) / 0.03).clip(0, 1)
        moves += crown[:, None] * body.normals * rng.uniform(0.005, 0.027)

    bands = [(hem, hip + 0.15)] if hem < hip - 0.08 else []
    if coat or rng.random() < LOOSE_CHANCE:  # It hangs straight from chest and shoulder blades.
        bands.append((max(hem, hip - 0.08), chest + 0.06))
    return Garment(moves, bands)


def dressed(body: Body, hair: Array, top: Garment, legwear: Garment) -> Outfit:
    z = body.vertices[:, 2]
    clothed = share(*TRUNK, "UpLeg") > 0.8
    bands = top.bands + legwear.bands
    drapes = [np.flatnonzero(clothed & (z > low) & (z < high)) for low, high in bands]
    return Outfit(body.vertices + hair + top.moves + legwear.moves, mesh()["weights"], drapes)
