"""Synthetic walkers as shaded video, for the demo and for tests."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from gaitwatch.support.arrays import Array
from training.synthetic.cameras import Viewpoint
from training.synthetic.mesh import mesh, share
from training.synthetic.raster import fill_triangles
from training.synthetic.walker import Walker

SIZE, FPS, OVERSAMPLE = (640, 360), 25, 2
FOCAL = 1000.0  # Pixels, at that size
LIGHT = np.array([0.3, -0.6, -0.75])  # Towards the light: right, down, away from the camera
SKINS = ((140, 170, 220), (100, 135, 190), (70, 95, 145))
TOPS = ((50, 50, 170), (140, 80, 30), (50, 105, 40), (110, 50, 110), (20, 110, 190), (60, 60, 60))
TROUSERS = ((90, 55, 35), (40, 40, 45), (50, 70, 90))


def _backdrop() -> Array:
    width, height = (side * OVERSAMPLE for side in SIZE)
    rows = np.linspace(0, 1, height)[:, None, None]
    wall, floor = np.array((222, 226, 228)) - 25 * rows, np.array((150, 158, 162)) + 35 * rows
    image = np.ascontiguousarray(
        np.broadcast_to(np.where(rows < 0.62, wall, floor), (height, width, 3)), np.uint8
    )
    horizon = int(0.62 * height)
    for x in range(-width, 2 * width, width // 8):
        cv2.line(image, (x, horizon), (2 * x - width // 2, height), (160, 166, 170), 2, cv2.LINE_AA)
    for x in range(width // 12, width, width // 4):
        cv2.rectangle(
            image, (x, height // 8), (x + width // 10, height * 3 // 8), (228, 212, 192), -1
        )
    return cv2.line(image, (0, horizon), (width, horizon), (150, 155, 160), 8)


def _colours(walker: Walker, number: int) -> Array:
    """Each triangle's colour."""
    body, faces = walker.body, mesh()["faces"]
    height = body.vertices[:, 2]
    colours = np.tile(np.array(TOPS[number % len(TOPS)], float), (len(height), 1))
    colours[share("Hips", "Leg") * (height < body.joints["Hips"][2] + 0.05) > 0.3] = TROUSERS[
        number % 3
    ]
    hands = (share("ForeArm") > 0.5) & (height < body.joints["LeftHand"][2] + 0.01)
    colours[hands | (share("Head", "Neck") > 0.6)] = SKINS[number % 3]
    colours[(np.linalg.norm(walker.hair, axis=1) > 0.002) | (share("Foot") > 0.5)] = (30, 32, 42)
    return colours[faces].mean(axis=1)


def walk_frames(walker: Walker, number: int, azimuth: float) -> Iterator[Array]:
    """One pass across an empty room, in and out of the picture. `number` picks the colours."""
    view, backdrop = Viewpoint(azimuth, elevation=6, distance=7.5), _backdrop()
    seconds = 6.4 / walker.body.speed(walker.gait)
    seen = view.project(walker.moving(walker.usual, np.arange(0, seconds, 1 / FPS)))
    colours, faces = _colours(walker, number), mesh()["faces"]
    for points in seen:
        a, b, c = np.c_[points[:, :2] * points[:, 2:], points[:, 2]][faces].transpose(1, 0, 2)
        normals = np.cross(b - a, c - a)
        lit = 0.7 + 0.5 * (normals @ LIGHT / (np.linalg.norm(normals, axis=1) + 1e-9)).clip(0)
        order = np.argsort(-(a + b + c)[:, 2])
        pixels = (points[:, :2] * FOCAL + np.array(SIZE) * (0.5, 0.52)) * OVERSAMPLE
        owners = np.full(backdrop.shape[:2], -1, np.int32)
        fill_triangles(owners, pixels.astype("f4"), faces[order], order.astype(np.int32))
        image, covered = backdrop.copy(), owners >= 0
        image[covered] = (colours * lit[:, None]).clip(0, 255)[owners[covered]]
        yield cv2.resize(image, SIZE, interpolation=cv2.INTER_AREA)


def write_video(path: Path, frames: Iterator[Array]) -> None:
    with av.open(f"file:{path}", "w") as file:
        stream = file.add_stream("libx264", FPS, {"crf": "25"})
        stream.codec_context.width, stream.codec_context.height = SIZE
        for image in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        file.mux(stream.encode(None))
