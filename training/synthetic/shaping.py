"""Ways in which real bodies differ that the linear body model lacks. Lengths are in metres.

A network that saw only that model's 32 modes would learn rules, such as a chest's depth from its
width, that real people do not obey.
"""

import numpy as np

from gaitwatch.support.arrays import Array
from training.synthetic.mesh import JOINTS, joints_of, share

# Each is (typical, spread between people), as a change to the linear model's body.
PROPORTIONS = {
    "legs": (-0.012, 0.016),  # Rise of the body's middle, with head and feet held
    "knees": (0.0, 0.008),  # Rise of the knees, with the hips held
    "neck": (0.0, 0.008),  # Rise of the head
    "shoulders": (0.0, 0.008),  # Each arm outward
    "slope": (0.0, 0.008),  # Fall of the shoulders
    "hips": (-0.015, 0.007),  # Each leg outward
    "depth": (-0.025, 0.04),  # This and the rest are shares of the size.
    "width": (0.01, 0.035),
    "arms": (-0.01, 0.03),
    "foot_length": (-0.025, 0.06),
    "foot_width": (0.0, 0.1),
    "foot_height": (0.0, 0.1),
    "head_depth": (0.06, 0.045),
    "head_width": (0.06, 0.045),
    "head_height": (0.075, 0.045),
}
# Flesh added to one region: its joint, the way it faces (forward, outward, up; none for all
# round), and the depth's typical value and spread between people.
GIRTHS = {
    "neck": ("Neck", None, 0.0, 0.004),
    "hump": ("Neck", (-1, 0, 0), -0.003, 0.007),
    "jaw": ("Head", (0.7, 0, -0.7), -0.002, 0.005),
    "skull": ("Head", (-1, 0, 0), 0.0, 0.005),
    "shoulder_tops": ("LeftArm", (0, 0.5, 0.85), 0.0, 0.005),
    "chest": ("Spine1", (1, 0, 0), 0.0, 0.008),
    "back": ("Spine", (-1, 0, 0), 0.0, 0.008),
    "belly": ("LowerBack", (1, 0, 0), 0.0, 0.008),
    "waist": ("LowerBack", (0, 1, 0), 0.0, 0.007),
    "seat": ("Hips", (-1, 0, 0), 0.0, 0.008),
    "elbows": ("LeftForeArm", None, 0.0, 0.004),
    "hands": ("LeftHand", None, 0.0, 0.004),
    "ankles": ("LeftFoot", None, 0.0, 0.004),
}
REGION_REACH = (0.25, 0.2, 0.1)  # From its joint, forward, outward and up: a band round the body
BROAD_RIPPLES = 5.0  # Radians a metre: swells about as long as a trunk
BROAD_SIZES = (0.006, 0.03, 0.007)  # Forward, as a share of the width, and up
BUMP_RIPPLES = 20.0  # Radians a metre: bumps about as long as a hand
BUMP_SIZE = 0.006
RIPPLE_WAVES = 8  # Enough for their sum to look random


def _folded(points: Array) -> Array:
    """With the right side laid on the left."""
    return np.c_[points[:, 0], abs(points[:, 1]), points[:, 2]]


def ripples(points: Array, frequency: float, rng: np.random.Generator) -> Array:
    """A smooth random field of unit spread, the same on the left and the right."""
    directions = rng.normal(0, frequency, (3, RIPPLE_WAVES))
    phases = rng.uniform(0, 2 * np.pi, RIPPLE_WAVES)
    return np.sin(_folded(points) @ directions + phases).sum(axis=1) * (2 / RIPPLE_WAVES) ** 0.5


def _moving_with(*endings: str) -> Array:
    """How much each vertex, and then each joint, moves with the bones whose names end so."""
    joints = [joint.replace("Hand", "ForeArm").endswith(endings) for joint in JOINTS]
    return np.concatenate([share(*endings), joints])


def reshaped(points: Array, rng: np.random.Generator) -> Array:
    """A body's vertices and joints (points, 3), with proportions of its own."""
    own = {name: rng.normal(*spread) for name, spread in PROPORTIONS.items()}
    joints = joints_of(points)
    _, y, z = points.T
    moves = points * (own["depth"], own["width"], 0)
    foot = np.array([own["foot_length"], own["foot_width"], own["foot_height"]])
    for side in ("Left", "Right"):
        arm = _moving_with(side + "Arm", side + "ForeArm")
        moves += arm[:, None] * own["arms"] * (points - joints[side + "Arm"])
        moves += _moving_with(side + "Foot")[:, None] * foot * (points - joints[side + "Foot"])
    head = np.array([own["head_depth"], own["head_width"], own["head_height"]])
    moves += _moving_with("Head")[:, None] * head * (points - joints["Head"])

    shoulders = _moving_with("Arm") + _moving_with("Shoulder") / 2
    outward = own["shoulders"] * shoulders + own["hips"] * _moving_with("Leg", "Foot")
    moves[:, 1] += np.sign(y) * outward
    moves[:, 2] -= own["slope"] * shoulders
    moves[:, 2] += own["legs"] * np.sin(np.pi * z / z.max())
    moves[:, 2] += own["knees"] * np.sin(np.pi * (z / joints["Hips"][2]).clip(0, 1))
    moves[:, 2] += own["neck"] * (_moving_with("Head") + _moving_with("Neck") / 2)

    forward, wider, up = (size * ripples(points, BROAD_RIPPLES, rng) for size in BROAD_SIZES)
    return (points + moves + np.c_[forward, wider * y, up]).astype(points.dtype)


def flesh(
    vertices: Array, normals: Array, joints: dict[str, Array], rng: np.random.Generator
) -> Array:
    """How far each vertex of one person stands out from the linear model's skin."""
    depth = BUMP_SIZE * ripples(vertices, BUMP_RIPPLES, rng)
    folded = _folded(vertices)
    outward = normals.copy()
    outward[:, 1] *= np.sign(vertices[:, 1])
    for joint, way, typical, spread in GIRTHS.values():
        away = (folded - joints[joint]) / REGION_REACH
        region = np.exp(-(away**2).sum(axis=1))
        facing = 1 if way is None else (outward @ way).clip(0)
        depth += rng.normal(typical, spread) * region * facing
    return depth
