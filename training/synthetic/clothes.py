"""Clothes, hair and bags: an inflated skin, plus convex drapes for cloth that hangs."""

import itertools
from dataclasses import dataclass

import numpy as np

from gaitwatch.support.arrays import Array
from training.synthetic.body import BONES, SIDES, Body, mesh, share

TRUNK = ("Hips", "LowerBack", "Spine", "Spine1", "Shoulder")
# A bag: its bone, and its centre from that bone's joint and half size, in metres.
BAGS = (
    ("Spine1", (-0.17, 0.0, -0.08), (0.09, 0.15, 0.2)),
    ("Hips", (-0.02, 0.22, 0.0), (0.16, 0.05, 0.13)),
    ("Hips", (-0.15, -0.1, 0.05), (0.08, 0.15, 0.13)),
    ("Hips", (0.02, -0.27, -0.33), (0.17, 0.05, 0.15)),
)
CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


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
    depth = scalp * (rng.uniform(0.004, 0.022) + rng.normal(0, 0.05) * x)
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


def draw_outfit(body: Body, hair: Array, rng: np.random.Generator, coat: bool) -> Outfit:
    z, hip = body.vertices[:, 2], body.joints["LeftUpLeg"][2]
    top = rng.uniform(0.022, 0.05) if coat else rng.uniform(0.008, 0.03)
    hem = hip - (rng.triangular(0, 0.08, 0.42) if coat else rng.uniform(-0.08, 0.12))
    lumps = np.sin(body.vertices @ rng.normal(0, 7, (3, 3)) + rng.uniform(0, 7, 3)).sum(axis=1)
    upper = share(*TRUNK, "UpLeg") * (z > hem) + 0.6 * share("tArm")
    depth = upper * top * (1 + 0.25 * lumps) + share("UpLeg", "Hips") * rng.uniform(0.002, 0.014)
    depth += share("Foot") * rng.uniform(0.006, 0.018)
    depth += share("Neck") * rng.uniform(0, 0.04 if coat else 0.02)  # A collar
    surface = body.vertices + hair * rng.uniform(0.8, 1.2) + depth[:, None] * body.normals
    if rng.random() < 0.9:
        knee = rng.uniform(0.062, 0.09)
        surface += _tubes(body, "UpLeg", "Leg", knee + 0.015, knee)
        surface += _tubes(body, "Leg", "Foot", knee, knee * rng.uniform(0.7, 1))
    if coat or rng.random() < 0.6:
        surface += _tubes(body, "ForeArm", "Hand", 0.042 + top / 2, 0.032 + top / 2)
    if rng.random() < (0.25 if coat else 0.05):  # A hood, down.
        nape = np.exp(-(((z - body.joints["Neck"][2]) / 0.06) ** 2)) * share(*TRUNK, "Neck")
        surface[:, 0] -= nape * (body.normals[:, 0] < 0) * rng.uniform(0.02, 0.06)

    clothed = share(*TRUNK, "UpLeg") > 0.8
    chest = body.joints["Spine1"][2]
    bands = [(hem, hip + 0.15)] if hem < hip - 0.08 else []
    if coat or rng.random() < 0.75:  # A loose top hangs straight from chest and shoulder blades.
        bands.append((max(hem, hip - 0.08), chest + 0.06))
    elif rng.random() < 0.2:  # A skirt
        bands.append((hip - rng.uniform(0.2, 0.42), hip + 0.1))
    drapes = [np.flatnonzero(clothed & (z > low) & (z < high)) for low, high in bands]
    return Outfit(surface, mesh()["weights"], drapes)
