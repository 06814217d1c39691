"""Motion capture as limb angles, and the statistical gait model fitted to it.

Every recording becomes the same 26 angles in the walker's frame (x forward, y left, z up). They
describe limb directions, so they do not depend on any skeleton's rest pose or bone lengths.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from gaitwatch.support.arrays import Array
from training.synthetic.gait import LIMBS, channel, harmonics, mirrored

CMU_PARENTS = (
    *(-1, 0, 1, 2, 3, 4, 5, 0, 7, 8, 9, 10, 11, 0, 13, 14, 15, 16, 17),
    *(18, 15, 20, 21, 22, 23, 24, 25, 23, 27, 15, 29, 30, 31, 32, 33, 34, 32, 36),
)
# For each limb: its left and right joint, and the left one's direction at rest (y up, facing +z).
CMU_LIMBS = {
    "thigh": (2, 8, (0.342, -0.94, 0.0)),
    "shank": (3, 9, (0.342, -0.94, 0.0)),
    "foot": (4, 10, (0.0, 0.0, 1.0)),
    "arm": (21, 30, (1.0, 0.0, 0.0)),
    "forearm": (22, 31, (1.0, 0.0, 0.0)),
}
MOST_RESIDUAL = np.radians(4)  # A cycle that fits the thighs worse is a turn or a stop.
MOST_YAW = np.radians(15)  # Between the pelvis and the line of travel

Directions = dict[str, Array]  # (frames, 3) each, z up


def read_cmu(path: Path) -> Directions:
    rows = np.loadtxt(path, delimiter=",")[1:]
    joints: list[Rotation] = []
    for index, parent in enumerate(CMU_PARENTS):
        local = Rotation.from_rotvec(-rows[:, 3 + 3 * index : 6 + 3 * index])
        joints.append(local if parent < 0 else joints[parent] * local)
    found = {"root": rows[:, :3]}
    for name, joint in (("pelvis", 0), ("thorax", 15)):
        found[f"{name}_left"] = joints[joint].apply((1, 0, 0))
        found[f"{name}_up"] = joints[joint].apply((0, 1, 0))
    for limb, (left, right, (x, y, z)) in CMU_LIMBS.items():
        found[f"L_{limb}"] = joints[left].apply((x, y, z))
        found[f"R_{limb}"] = joints[right].apply((-x, y, z))
    return {name: vectors[:, [2, 0, 1]] for name, vectors in found.items()}


def read_c3d(path: Path) -> Directions:
    import ezc3d

    file = ezc3d.c3d(str(path))
    labels = file["parameters"]["POINT"]["LABELS"]["value"]
    markers = dict(zip(labels, file["data"]["points"][:3].transpose(1, 2, 0), strict=True))

    def at(*names: str) -> Array:
        return np.mean([markers[name] for name in names], axis=0)

    left = at("L_IAS") - at("R_IAS")
    found = {
        "root": at("L_IAS", "R_IAS"),
        "pelvis_left": left,
        "pelvis_up": np.cross(at("L_IAS", "R_IAS") - at("L_IPS", "R_IPS"), left),
        "thorax_left": at("L_SAE") - at("R_SAE"),
        "thorax_up": at("CV7", "SJN") - at("TV10", "SXS"),
    }
    for s in "LR":  # Lateral leg markers only: some walkers wore no medial ones.
        elbow = at(f"{s}_HLE", f"{s}_HME")
        found[f"{s}_thigh"] = at(f"{s}_FLE") - at(f"{s}_FTC")
        found[f"{s}_shank"] = at(f"{s}_FAL") - at(f"{s}_FLE")
        found[f"{s}_foot"] = at(f"{s}_FM1", f"{s}_FM5") - at(f"{s}_FCC")
        found[f"{s}_arm"] = elbow - at(f"{s}_SAE")
        found[f"{s}_forearm"] = at(f"{s}_RSP", f"{s}_UHE") - elbow
    return found


def angles_of(found: Directions) -> Array:
    """(frames, 26) radians, in the order of `gait.CHANNELS`."""
    seen = np.isfinite(np.hstack(list(found.values()))).all(axis=1)
    travel = found["root"][seen][-1] - found["root"][seen][0]
    turn = Rotation.from_euler("z", -np.arctan2(travel[1], travel[0])).as_matrix()
    unit = {k: (v / np.linalg.norm(v, axis=1, keepdims=True) @ turn.T).T for k, v in found.items()}
    columns = []
    for part in ("pelvis", "thorax"):
        (x, y, z), up = unit[f"{part}_left"], unit[f"{part}_up"]
        columns += [np.arctan2(-x, y), np.arcsin(z), np.arctan2(up[0], up[2])]
    for side, outward in (("L", 1), ("R", -1)):
        for limb in LIMBS:
            x, y, z = unit[f"{side}_{limb}"]
            swing = np.arctan2(z, x) if limb == "foot" else np.arctan2(x, -z)
            columns += [swing, np.arcsin(outward * y)]
    return np.stack(columns, axis=1)


def fit_cycle(angles: Array, fps: float) -> tuple[Array, float] | None:
    """One periodic cycle (13, 26) and its rate in Hz, or None if the clip is not steady."""
    frames = np.flatnonzero(np.isfinite(angles).all(axis=1))
    frames = frames[abs(frames - np.median(frames)) < 1.3 * fps]
    time, angles = frames / fps, angles[frames]
    left, right = channel("L_thigh_swing"), channel("R_thigh_swing")

    def residual(rate: float) -> float:
        basis, thighs = harmonics(rate * time)[:, :7], angles[:, [left, right]]
        return float((thighs - basis @ np.linalg.lstsq(basis, thighs, rcond=None)[0]).std())

    rate = float(min(np.arange(0.65, 1.35, 0.004), key=residual))
    straight = abs(angles[:, channel("pelvis_yaw")].mean()) < MOST_YAW
    if not straight or residual(rate) > MOST_RESIDUAL or np.ptp(time) * rate < 1:
        return None
    scissor = angles[:, left] - angles[:, right]
    _, cos, sin = np.linalg.lstsq(harmonics(rate * time)[:, :3], scissor, rcond=None)[0]
    phase = rate * time - np.arctan2(sin, cos) / (2 * np.pi)  # Zero with the left leg forward.
    return np.linalg.lstsq(harmonics(phase), angles, rcond=None)[0], rate


def walkers_in(folder: Path) -> Iterator[Array]:
    """Each steady walker's mean cycle, flattened, with the log of its rate last."""
    cycles = defaultdict(list)
    with (folder / "index.csv").open(encoding="utf-8") as index:
        for row in csv.DictReader(index):
            clip = folder / row["clip"]
            if "_ST" in clip.stem or "_C5_" in clip.stem:
                continue  # Static trials, and deliberately fast walks.
            found = read_c3d(clip) if clip.suffix == ".c3d" else read_cmu(clip)
            if fitted := fit_cycle(angles_of(found), float(row["fps"])):
                cycles[row["subject"]].append(np.append(fitted[0], np.log(fitted[1])))
    for fits in cycles.values():
        yield np.mean(fits, axis=0)


def fit_gait_model(folders: list[Path], out: Path) -> int:
    """Save the mean walk and the ways in which walkers differ. Returns the number of walkers."""
    means, spreads = [], []
    for folder in folders:  # Each laboratory's own mean is mostly its marker placement.
        walkers = np.array(list(walkers_in(folder)))
        flipped = [np.append(mirrored(w[:-1].reshape(13, -1)), w[-1]) for w in walkers]
        both = np.vstack([walkers, flipped])
        means.append(both.mean(axis=0))
        spreads.append(both - means[-1])
    spread = np.vstack(spreads)
    limit = 3 * 1.4826 * np.median(abs(spread), axis=0)  # One odd walker must not set the spread.
    _, sizes, axes = np.linalg.svd(spread.clip(-limit, limit), full_matrices=False)
    modes = (sizes[:, None] * axes)[:40] / np.sqrt(len(spread))
    np.savez_compressed(out, mean=np.mean(means, axis=0).astype("f4"), modes=modes.astype("f4"))
    return len(spread) // 2
