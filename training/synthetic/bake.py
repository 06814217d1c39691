"""Reduce NAVER's Anny body (Apache-2.0, CC0 assets) to the linear model in `assets/body.npz`."""

from pathlib import Path

import numpy as np

from training.synthetic.mesh import BONES

# Anny's bones that move as one of ours.
MERGED = {
    "HipJoint": "Hips",
    "ToeBase": "Foot",
    "Hand": "ForeArm",
    "Thumb": "ForeArm",
    "FingerBase": "ForeArm",
    "HandFinger1": "ForeArm",
    "Neck1": "Neck",
}
# Ranges of Anny's sliders that give ordinary adults.
PHENOTYPES = {
    "gender": (0.0, 1.0),
    "age": (0.6, 0.98),
    "muscle": (0.2, 0.8),
    "weight": (0.15, 1.0),
    "height": (0.25, 0.6),
    "proportions": (0.2, 0.9),
}
LOCAL_WORDS = ("torso-scale", "measure-", "head-scale", "neck-scale", "hip-scale", "legs-height")
LOCAL_WORDS += ("buttocks", "stomach-pregnant", "vshape", "head-back")  # type: ignore[assignment]


def _our_bone(label: str) -> int:
    side = "Left" if label.startswith("L") else "Right"
    for ending, bone in MERGED.items():
        if label.endswith(ending):
            label = bone if bone in BONES else side + bone
    return list(BONES).index(label)


def bake_body_model(out: Path, bodies: int = 800) -> None:
    import anny
    import torch

    model = anny.Anny(rig="cmu_mb", topology="notoes_collapse10pc", local_changes="default")
    rng = np.random.default_rng(0)
    local = [n for n in model.local_change_labels if any(word in n for word in LOCAL_WORDS)]
    made = model(
        phenotype_kwargs={k: torch.tensor(rng.uniform(*r, bodies)) for k, r in PHENOTYPES.items()},
        local_changes_kwargs={k: torch.tensor(rng.normal(0, 0.22, bodies)) for k in local},
    )
    joints = made["rest_bone_heads"][:, [model.bone_labels.index(bone) for bone in BONES]]
    wrists = made["rest_bone_heads"][
        :, [model.bone_labels.index(f"{s}Hand") for s in ("Left", "Right")]
    ]
    points = torch.cat([made["rest_vertices"], joints, wrists], dim=1).numpy()
    points = points[..., [1, 0, 2]] * (-1, 1, 1)  # Anny faces -y; ours faces +x.
    points[..., 2] -= points[..., 2].min(axis=1, keepdims=True)
    points *= 1.72 / points[..., 2].max(axis=1)[:, None, None]

    mean = points.mean(axis=0)
    _, sizes, axes = np.linalg.svd((points - mean).reshape(bodies, -1), full_matrices=False)
    weights = np.zeros((made["rest_vertices"].shape[1], len(BONES)), np.float32)
    bones = np.array([_our_bone(label) for label in model.bone_labels])
    rows = np.arange(len(weights))[:, None]
    np.add.at(
        weights, (rows, bones[model.vertex_bone_indices.numpy()]), model.vertex_bone_weights.numpy()
    )
    np.savez_compressed(
        out,
        mean=mean.astype("f4"),
        modes=((sizes[:, None] * axes)[:32] / np.sqrt(bodies)).astype("f2"),
        faces=model.faces.numpy().astype("i2"),
        weights=weights,
    )
