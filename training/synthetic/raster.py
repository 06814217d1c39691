"""A mesh's silhouette. OpenCV's polygon fill leaves holes where triangles overlap."""

import cv2
import numba
import numpy as np

from gaitwatch.support.arrays import Array


@numba.njit(cache=True, fastmath=True)
def fill_triangles(canvas: Array, points: Array, faces: Array, shades: Array) -> None:
    """Paint, in order, the triangles that face the camera. Pixel centres are at whole numbers."""
    for face in range(len(faces)):
        ax, ay = points[faces[face, 0], 0], points[faces[face, 0], 1]
        bx, by = points[faces[face, 1], 0], points[faces[face, 1], 1]
        cx, cy = points[faces[face, 2], 0], points[faces[face, 2], 1]
        if (bx - ax) * (cy - ay) >= (by - ay) * (cx - ax):
            continue
        top, bottom = int(np.ceil(min(ay, by, cy))), int(max(ay, by, cy))
        left, right = int(np.ceil(min(ax, bx, cx))), int(max(ax, bx, cx))
        for y in range(max(top, 0), min(bottom + 1, canvas.shape[0])):
            for x in range(max(left, 0), min(right + 1, canvas.shape[1])):
                first = (bx - ax) * (y - ay) - (by - ay) * (x - ax)
                second = (cx - bx) * (y - by) - (cy - by) * (x - bx)
                third = (ax - cx) * (y - cy) - (ay - cy) * (x - cx)
                if max(first, second, third) <= 0:
                    canvas[y, x] = shades[face]


def fill_hull(canvas: Array, points: Array, shade: int) -> None:
    """Paint the convex hull of `points`, drawn in by the half pixel that OpenCV adds."""
    hull = cv2.convexHull(points)[:, 0]
    hull = hull - 0.5 * np.sign(hull - hull.mean(axis=0))
    cv2.fillConvexPoly(canvas, (hull * 16).astype(np.int32), (shade,), shift=4)
