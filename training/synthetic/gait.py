"""Walking styles: one periodic cycle of 26 angles, drawn from the spread between real walkers."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from gaitwatch.support.arrays import Array

ASSETS = Path(__file__).parent / "assets"
LIMBS = ("thigh", "shank", "foot", "arm", "forearm")
CHANNELS = (
    *(f"{part}_{axis}" for part in ("pelvis", "thorax") for axis in ("yaw", "roll", "pitch")),
    *(f"{side}_{limb}_{way}" for side in "LR" for limb in LIMBS for way in ("swing", "out")),
)
ORDERS = np.repeat(np.arange(7), 2)[1:]  # Each row's harmonic: 0, 1, 1, 2, 2 ... 6, 6
channel = CHANNELS.index
ARMS = [i for i, name in enumerate(CHANNELS) if "arm" in name]
LEGS = [i for i in range(6, len(CHANNELS)) if i not in ARMS]

# Mean posture in degrees: (typical, spread between people, spread between one person's walks).
# Recorded constant offsets are mostly marker placement, so these replace them.
POSTURE = {
    "pelvis_pitch": (-4.0, 3.5, 0.8),
    "thorax_pitch": (1.2, 4.0, 1.4),
    "thigh_out": (-2.5, 1.4, 0.3),
    "shank_out": (-2.9, 1.9, 0.3),
    "foot_out": (8.5, 5.8, 1.0),
    "arm_swing": (-4.0, 4.7, 1.5),
    "arm_out": (11.3, 2.8, 0.8),
    "forearm_swing": (18.0, 7.6, 3.0),
    "forearm_out": (5.0, 4.1, 1.5),
}
STYLE_SPREAD = 0.8  # Of the laboratories' spread, which includes their measuring error.
WALK_SPREAD = 0.22  # Of that same spread: how much one person varies from walk to walk.
ARM_SWING = 1.2  # Of the laboratories' swing: filmed walkers swing their arms more.
LEG_SWING = (1.13, 0.07)  # The same for legs, and its spread: filmed walkers take longer strides.
ARM_ASYMMETRY = 0.15  # Spread of the logarithm of each arm's own swing: few people swing both alike
QUIRKS = 0.9  # Degrees in each angle's first harmonic: 31 recorded walkers do not span everyone.


def harmonics(phase: Array) -> Array:
    """The Fourier basis (frames, 13) at phases counted in cycles."""
    angle = 2 * np.pi * phase[:, None] * ORDERS
    return np.where((np.arange(13) % 2 == 1) | (ORDERS == 0), np.cos(angle), np.sin(angle))


def mirrored(cycle: Array) -> Array:
    """The same walk with left and right exchanged."""
    trunk = cycle[:, :6] * np.array([-1, -1, 1] * 2)
    return np.hstack([trunk, cycle[:, 16:], cycle[:, 6:16]]) * (-1.0) ** ORDERS[:, None]


@cache
def _model() -> dict[str, Array]:
    return dict(np.load(ASSETS / "gait.npz"))


def _deviation(rng: np.random.Generator) -> Array:
    modes = _model()["modes"]
    return rng.standard_normal(len(modes)) @ modes


def _both(name: str) -> list[int]:
    return [channel(name)] if name in CHANNELS else [channel(f"{s}_{name}") for s in "LR"]


def _arm(side: str) -> list[int]:
    return [i for i in ARMS if CHANNELS[i][0] == side]


@dataclass(frozen=True)
class Gait:
    cycle: Array  # (13, 26) Fourier coefficients, radians
    rate: float  # Cycles (pairs of steps) a second
    neck: float  # Forward bend, radians
    head: float
    shrug: float  # Shoulders raised, radians

    @staticmethod
    def draw(rng: np.random.Generator) -> "Gait":
        style = _model()["mean"] + STYLE_SPREAD * _deviation(rng)
        cycle = style[:-1].reshape(13, -1)
        quirks = rng.standard_normal((6, len(CHANNELS))) / ORDERS[1:7, None]
        cycle[1:7] += np.radians(QUIRKS) * quirks
        cycle[1:, ARMS] *= ARM_SWING * rng.lognormal(0, 0.28)
        for side in "LR":
            cycle[1:, _arm(side)] *= rng.lognormal(0, ARM_ASYMMETRY)
        cycle[1:, LEGS] *= rng.normal(*LEG_SWING)
        cycle[0, :6] = rng.normal(0, np.radians(0.8), 6)
        for name, (typical, spread, _) in POSTURE.items():
            value = rng.normal(typical, spread) + rng.normal(0, spread / 4, len(_both(name)))
            cycle[0, _both(name)] = np.radians(value)
        _settle_legs(cycle, knee=rng.normal(0.5, 3), lead=rng.normal(-1.6, 1.4))
        neck, head, shrug = np.radians(rng.normal((4.5, 2, -3), (6, 5, 4)))
        return Gait(cycle, float(np.exp(style[-1])) * 0.97, neck, head, shrug)

    def on_one_walk(self, rng: np.random.Generator) -> "Gait":
        """This style on one occasion: a little different, and sometimes hurried or slow."""
        pace = rng.lognormal(0, 0.12 if rng.random() < 0.25 else 0.035)
        cycle = self.cycle.copy()
        cycle[1:] += WALK_SPREAD * _deviation(rng)[:-1].reshape(13, -1)[1:]
        cycle[1:, LEGS] *= pace**0.45
        cycle[1:, ARMS] *= pace * rng.lognormal(0, 0.13)
        for name, (_, _, spread) in POSTURE.items():
            cycle[0, _both(name)] += np.radians(rng.normal(0, spread))
        for side in "LR":
            if rng.random() < 0.05:  # A hand in a pocket, or holding something.
                cycle[1:, _arm(side)] *= 0.2
                cycle[0, channel(f"{side}_forearm_swing")] += rng.uniform(0, 0.7)
        neck, head = np.radians(rng.normal(0, (2.5, 5)))
        return Gait(cycle, self.rate * pace**0.55, self.neck + neck, self.head + head, self.shrug)

    def angles(self, time: Array, rng: np.random.Generator) -> Array:
        """(frames, 26) at the given seconds, with the small drift of real strides."""
        phase = rng.random() + self.rate * time + 0.012 * np.sin(2.1 * time + rng.uniform(0, 7))
        drift = np.sin(np.outer(time, rng.uniform(1, 4, 26)) + rng.uniform(0, 7, 26))
        return harmonics(phase) @ self.cycle + np.radians(0.7) * drift


def _settle_legs(cycle: Array, knee: float, lead: float) -> None:
    """Set the least knee bend and the legs' mean lead (degrees), and lay the stance foot flat."""
    basis = harmonics(np.linspace(0, 1, 40, endpoint=False))
    for side in "LR":
        thigh, shank, foot = (channel(f"{side}_{limb}_swing") for limb in LIMBS[:3])
        cycle[0, shank] += (basis @ (cycle[:, thigh] - cycle[:, shank])).min() - np.radians(knee)
        cycle[0, [thigh, shank]] += np.radians(lead) - cycle[0, [thigh, shank]].mean()
        stance = slice(9, 15) if side == "L" else slice(29, 35)
        cycle[0, foot] -= (basis[stance] @ cycle[:, foot]).mean()
