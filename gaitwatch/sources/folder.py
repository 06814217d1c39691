"""Folders of silhouettes or of photographs, as they really come."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from gaitwatch.sources.frame import check_size
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError

IMAGES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".pbm", ".webp"}
MOST_IMAGES = 90_000  # An hour at 25 fps
MID_GREY = (48, 207)  # Levels, once the picture is stretched from black to white
MOST_GREY = 0.25  # A larger share of mid-grey pixels makes it a photograph,
LEAST_PURE = 0.6  # and so does a smaller share of black and white ones.
RINGING = 24  # Levels by which JPEG blurs black and white
WHITE_BACKGROUND = 190  # The mean level of the picture's edge, if the body is the dark part
UNREADABLE = (OSError, ValueError, SyntaxError)  # What Pillow raises for a damaged file
SAMPLED_IMAGES = 3  # Enough to tell what a folder holds, in spite of a stray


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


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            check_size(*image.size, path)
            yield image
    except Image.DecompressionBombError:
        raise GaitwatchError(f"{path}: past the limit of 8192×4320. Scale it down.") from None


def read_photograph(path: Path) -> Array | None:
    """Upright by its EXIF tag, in BGR. None if it cannot be read."""
    with suppress(*UNREADABLE), _opened(path) as image:
        upright = ImageOps.exif_transpose(image) or image
        if upright.mode.startswith("I"):  # Sixteen bits, as thermal cameras give
            return cv2.cvtColor(_stretched(np.asarray(upright)), cv2.COLOR_GRAY2BGR)
        return cv2.cvtColor(np.asarray(upright.convert("RGB")), cv2.COLOR_RGB2BGR)
    return None


def _stretched(pixels: Array) -> Array:
    """From black to white, in eight bits."""
    plain = pixels if pixels.dtype == np.uint8 else pixels.astype(np.float32)
    return cv2.normalize(plain, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)  # type: ignore[call-overload]


def _read_grey(path: Path) -> Array | None:
    """How transparent each pixel is, if any is, or else its brightest colour."""
    with suppress(*UNREADABLE), _opened(path) as image:
        pixels = np.asarray(image.convert("RGBA") if image.mode in ("P", "LA", "CMYK") else image)
        if pixels.ndim == 2:
            return _stretched(pixels)
        red, green, blue, *alpha = np.moveaxis(pixels, 2, 0)
        is_cut_out = alpha and alpha[0].min() < 255
        return _stretched(alpha[0] if is_cut_out else np.maximum(np.maximum(red, green), blue))
    return None


def _share_between(grey: Array, darkest: int, lightest: int) -> float:
    return cv2.countNonZero(cv2.inRange(grey, darkest, lightest)) / grey.size  # type: ignore[call-overload]


def read_mask(path: Path) -> Array | None:
    """The body white on black, whatever values it was saved with. None if it is no silhouette."""
    mask = _read_grey(path)
    if mask is None or _share_between(mask, *MID_GREY) > MOST_GREY:
        return None
    edge = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    if edge.mean() > WHITE_BACKGROUND:
        mask = 255 - mask
    return cv2.threshold(mask, RINGING, 0, cv2.THRESH_TOZERO)[1]


def _is_photograph(grey: Array) -> bool:
    pure = 1 - _share_between(grey, RINGING, 255 - RINGING)
    return pure < LEAST_PURE or _share_between(grey, *MID_GREY) > MOST_GREY


def holds_photographs(images: list[tuple[int, Path]]) -> bool:
    sampled = images[:: max(len(images) // SAMPLED_IMAGES, 1)]
    greys = (_read_grey(path) for _, path in sampled)
    votes = [_is_photograph(grey) for grey in greys if grey is not None]
    return 2 * sum(votes) > len(votes)


def masks_in(images: list[tuple[int, Path]]) -> Iterator[tuple[int, Array]]:
    return ((place, mask) for place, path in images if (mask := read_mask(path)) is not None)
