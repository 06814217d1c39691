"""Folders of silhouette images, as datasets really come."""

import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from gaitwatch.sources.frame import check_size
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError

IMAGES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".pbm", ".webp"}
MOST_IMAGES = 90_000  # An hour at 25 fps
MOST_GREY = 0.25  # A larger share of mid-grey pixels makes it a photograph.


def _numbers(path: Path) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", path.stem)]


def numbered_images(folder: Path) -> list[tuple[int, Path]]:
    """The folder's frames in order, each with its place in time. Missing frames leave gaps."""
    files = [
        p for p in folder.iterdir() if p.suffix.lower() in IMAGES and not p.name.startswith(".")
    ]
    if len(files) > MOST_IMAGES:
        raise GaitwatchError(f"{folder}: past the limit of {MOST_IMAGES:,} images. Split it.")
    files = sorted([p for p in files if _numbers(p)] or files, key=lambda p: (_numbers(p), p.name))
    steps = np.diff([(_numbers(p) or [0])[-1] for p in files])
    if len(steps) and (steps > 0).all():
        places = np.cumsum([0, *np.round(steps / np.median(steps)).clip(1).astype(int)])
        return list(zip(places.tolist(), files, strict=True))
    return list(enumerate(files))


def read_mask(path: Path) -> Array | None:
    """The body white on black, whatever values it was saved with. None if it is no silhouette."""
    try:
        with Image.open(path) as image:
            check_size(*image.size, path)
            pixels = np.asarray(
                image.convert("RGBA") if image.mode in ("P", "LA", "CMYK") else image
            )
    except Image.DecompressionBombError:
        raise GaitwatchError(f"{path}: past the limit of 8192×4320. Scale it down.") from None
    except (OSError, ValueError, SyntaxError):
        return None
    if pixels.ndim == 3:
        cut_out = pixels.shape[2] == 4 and pixels[..., 3].min() < 255
        pixels = (
            pixels[..., 3]
            if cut_out
            else np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
        )
    if pixels.dtype != np.uint8:
        pixels = pixels.astype(np.float32)
    mask = cv2.normalize(pixels, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)  # type: ignore[call-overload]
    if cv2.countNonZero(cv2.inRange(mask, 48, 207)) > MOST_GREY * mask.size:  # type: ignore[call-overload]
        return None
    if np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean() > 190:
        mask = 255 - mask
    return cv2.threshold(mask, 24, 0, cv2.THRESH_TOZERO)[1]  # JPEG ringing


def masks_in(images: list[tuple[int, Path]]) -> Iterator[tuple[int, Array]]:
    return ((place, mask) for place, path in images if (mask := read_mask(path)) is not None)
