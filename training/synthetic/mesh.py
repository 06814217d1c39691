"""The linear body model's mesh and skeleton. Metres; x forward, y left, z up."""

from functools import cache

import numpy as np

from gaitwatch.support.arrays import Array
from training.synthetic.gait import ASSETS

SIDES = (("Left", "L", 1), ("Right", "R", -1))
BONES = {  # Each bone's parent, parents first.
    "Hips": "",
    "LowerBack": "Hips",
    "Spine": "LowerBack",
    "Spine1": "Spine",
    "Neck": "Spine1",
    "Head": "Neck",
    **{
        side + bone: parent if parent in ("Hips", "Spine1") else side + parent
        for side, _, _ in SIDES
        for bone, parent in (
            *(("UpLeg", "Hips"), ("Leg", "UpLeg"), ("Foot", "Leg")),
            *(("Shoulder", "Spine1"), ("Arm", "Shoulder"), ("ForeArm", "Arm")),
        )
    },
}
JOINTS = (*BONES, "LeftHand", "RightHand")


@cache
def mesh() -> dict[str, Array]:
    stored = dict(np.load(ASSETS / "body.npz"))
    return stored | {"modes": stored["modes"].astype("f4"), "faces": stored["faces"].astype("i4")}


@cache
def share(*endings: str) -> Array:
    """How much each vertex belongs to the bones whose names end so."""
    return mesh()["weights"][:, [bone.endswith(endings) for bone in BONES]].sum(axis=1)


def joints_of(points: Array) -> dict[str, Array]:
    """A body's points are its vertices and then its joints."""
    return dict(zip(JOINTS, points[-len(JOINTS) :], strict=True))
