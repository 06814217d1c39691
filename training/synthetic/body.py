"""A body's shape, and its surface in motion. Metres; x forward, y left, z up."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from gaitwatch.support.arrays import Array
from training.synthetic.gait import Gait, channel
from training.synthetic.mesh import BONES, JOINTS, SIDES, joints_of, mesh
from training.synthetic.shaping import flesh, reshaped

# Each limb bone: the joint at its far end, and its name in the gait model.
LIMB_BONES = {
    "UpLeg": ("Leg", "thigh"),
    "Leg": ("Foot", "shank"),
    "Arm": ("ForeArm", "arm"),
    "ForeArm": ("Hand", "forearm"),
}
SHAPE_SPREAD = 0.85  # Anny's sliders reach further than most people do.


def turn(axis: int, angle: Array) -> Array:
    """(frames, 3, 3) rotations about one axis."""
    a, b = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.zeros((len(angle), 3, 3))
    matrices[:, axis, axis] = 1
    matrices[:, a, a] = matrices[:, b, b] = np.cos(angle)
    matrices[:, b, a] = np.sin(angle)
    matrices[:, a, b] = -matrices[:, b, a]
    return matrices


@dataclass(frozen=True)
class Body:
    vertices: Array  # (1229, 3) at rest
    normals: Array
    joints: dict[str, Array]
    hanging: dict[str, Array]  # For each limb bone, the rotation that points it straight down.

    @staticmethod
    def draw(rng: np.random.Generator) -> "Body":
        mean, modes, faces = (mesh()[key] for key in ("mean", "modes", "faces"))
        weights = SHAPE_SPREAD * rng.standard_normal(len(modes)).clip(-2.5, 2.5)
        points = (mean + (weights @ modes).reshape(-1, 3)) * rng.normal(1, 0.04)
        points = reshaped(points, rng)
        vertices = points[: -len(JOINTS)]
        joints = joints_of(points)

        a, b, c = vertices[faces].transpose(1, 0, 2)
        normals = np.zeros_like(vertices)
        np.add.at(normals, faces, np.cross(b - a, c - a)[:, None])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
        vertices += flesh(vertices, normals, joints, rng)[:, None] * normals
        hanging = {
            side + bone: Rotation.align_vectors(
                [(0, 0, -1)], [joints[side + end] - joints[side + bone]]
            )[0].as_matrix()
            for side, _, _ in SIDES
            for bone, (end, _) in LIMB_BONES.items()
        }
        return Body(vertices, normals, joints, hanging)

    def _rotations(self, gait: Gait, angles: Array) -> dict[str, Array]:
        def trunk(thorax: float, bend: float = 0, sway: float = 1) -> Array:
            yaw, roll, pitch = ((1 - thorax) * angles[:, :3] + thorax * angles[:, 3:6]).T
            return turn(2, sway * yaw) @ turn(0, sway * roll) @ turn(1, pitch + bend)

        turns = {
            "Hips": trunk(0, sway=0.7),
            "LowerBack": trunk(0.5),
            "Spine": trunk(0.9),
            "Spine1": trunk(1, gait.neck / 3),
            "Neck": trunk(1, gait.neck, sway=0.6),
            "Head": trunk(1, gait.head, sway=0.3),
        }
        for side, s, out in SIDES:
            for bone, (_, limb) in LIMB_BONES.items():
                swing, spread = (angles[:, channel(f"{s}_{limb}_{w}")] for w in ("swing", "out"))
                aim = turn(1, -swing) @ turn(0, out * spread)
                turns[side + bone] = aim @ self.hanging[side + bone]
            swing, spread = (angles[:, channel(f"{s}_foot_{w}")] for w in ("swing", "out"))
            turns[side + "Foot"] = turn(1, -swing) @ turn(2, out * (spread - 0.1))
            turns[side + "Shoulder"] = turns["Spine1"] @ turn(0, np.array([out * gait.shrug]))
        return turns

    def pose(self, surface: Array, weights: Array, gait: Gait, angles: Array) -> Array:
        """Skin `surface` (points, 3) to (frames, points, 3), with the lower foot on the floor."""
        turns, places, moves = self._rotations(gait, angles), {}, []
        for bone, parent in BONES.items():
            places[bone] = np.tile(self.joints[bone], (len(angles), 1))
            if parent:
                reach = self.joints[bone] - self.joints[parent]
                places[bone] = places[parent] + turns[parent] @ reach
            shift = places[bone] - turns[bone] @ self.joints[bone]
            moves.append(np.concatenate([turns[bone], shift[:, :, None]], axis=2))
        padded = np.hstack([surface, np.ones((len(surface), 1))]).astype("f4")
        blend = (weights[:, :, None] * padded[:, None]).reshape(len(surface), -1)
        stacked = np.concatenate(moves, axis=2).astype("f4")  # (frames, 3, bones * 4)
        posed = (stacked.reshape(-1, blend.shape[1]) @ blend.T).reshape(len(angles), 3, -1)
        posed[:, 2] -= posed[:, 2].min(axis=1, keepdims=True)
        return posed.transpose(0, 2, 1)

    def speed(self, gait: Gait) -> float:
        """Metres a second at which the stance foot hardly slides."""
        swing = np.hypot(*gait.cycle[1:3, channel("L_thigh_swing")])
        return float(4.3 * self.joints["LeftUpLeg"][2] * np.sin(swing) * gait.rate)
