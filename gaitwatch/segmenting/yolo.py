"""YOLO silhouettes by zooming in on each person.

YOLO draws masks at a quarter of its input's resolution, so in a whole frame a small person is a
blob. The whole frame is only searched for boxes; each mask comes from a crop around one person.
"""

import zipfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from gaitwatch.embedding.batching import open_session
from gaitwatch.embedding.sessions import CPU, CUDA, TENSORRT
from gaitwatch.segmenting.boxes import EVERYONE, Detection, Scope, covered, distinct, stacked
from gaitwatch.segmenting.pictures import (
    COARSE_SIDE,
    CROP,
    SEARCH_SIDE,
    SEARCH_STRIDES,
    Bands,
    cell_centres,
    crop_picture,
    search_picture,
)
from gaitwatch.sources.frame import Frame
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import SetupError
from gaitwatch.support.threads import cores

BUNDLE_FORMAT = 1
PRECISIONS = {CPU: "int8", CUDA: "fp16", TENSORRT: "fp32"}  # TensorRT picks its own fp16 layers.
MOST_BATCH = 16  # Crops. A GPU always gets so many, which is about the work of one search.
GPU_SEARCHES = 2  # In a batch. A lone camera pays for all of them.
LEAST_SEARCH_SCORE = 0.25
SAME_IN_SEARCH, SAME_IN_CROPS = 0.55, 0.6  # Overlaps at which two boxes are of one person
CROP_EDGE = 2  # Pixels. A body this near the crop's edge may run past it,
MORE_ROOM = np.array((-8, -12, 8, 12))  # and is then looked at again with this much around it.
PART_OF_ANOTHER = 0.7  # Of such a body. With so much in a taller person's box, it is that person.
MASK_ROOM = np.array((-2, -2, 3, 3))  # Pixels of mask kept around a box


def _body(logits: Array, box: Array) -> tuple[Array, Array]:
    """A mask cut to its body, and the body's box, in the crop's pixels."""
    logits = cv2.resize(logits, CROP[::-1], interpolation=cv2.INTER_CUBIC)
    left, top, right, bottom = (max(int(side), 0) for side in (box + MASK_ROOM).tolist())
    mask = (logits[top:bottom, left:right] > 0).view(np.uint8) * np.uint8(255)
    x, y, w, h = cv2.boundingRect(mask) if mask.size else (0, 0, 0, 0)
    return mask[y : y + h, x : x + w], np.array([x + left, y + top, x + left + w, y + top + h])


def _is_part_of_another(box: Array, others: Array) -> bool:
    taller = others[others[:, 3] - others[:, 1] > box[3] - box[1]]
    return bool((covered(box[None], taller) > PART_OF_ANOTHER).any())


class Yolo:
    """Keeps nothing between frames, so every camera shares one."""

    name = "yolo"
    needs_every_frame = False

    def __init__(self, bundle: Path, provider: str) -> None:
        try:
            with zipfile.ZipFile(bundle) as files:
                search, crop = (
                    files.read(f"{BUNDLE_FORMAT}/{graph}.{PRECISIONS[provider]}.onnx")
                    for graph in ("search", "crop")
                )
        except (zipfile.BadZipFile, KeyError) as error:
            raise SetupError(
                f"{bundle} is neither YOLO .pt weights nor a bundle of this release. "
                "Make one with `gaitwatch export --yolo WEIGHTS.pt`."
            ) from error
        search_sizes = {"batch": GPU_SEARCHES, "rows": SEARCH_SIDE, "columns": SEARCH_SIDE}
        self._search = open_session(search, provider, search_sizes)
        self._crop = open_session(crop, provider, {"batch": MOST_BATCH})
        self.provider = self._crop.provider
        self._workers = ThreadPoolExecutor(min(cores(), 8), "gaitwatch-yolo")

    def close(self) -> None:
        self._workers.shutdown()

    def search(self, image: Array, scope: Scope = EVERYONE) -> list[Detection]:
        one_shape = self._search.batched  # A GPU takes no other.
        scope = EVERYONE if one_shape else scope
        side = COARSE_SIDE if scope.only_large else SEARCH_SIDE
        picture, scale = search_picture(image, side, square=one_shape)
        bands = Bands(picture, None if scope.columns is None else scope.columns * scale)
        [scores], [reaches] = self._search.run({"images": bands.picture[None]})
        cells = np.flatnonzero(scores > LEAST_SEARCH_SCORE)
        centres = cell_centres(bands.picture.shape[:2], SEARCH_STRIDES)
        boxes, uncut = bands.restored(centres[cells] + reaches[cells])
        boxes = (boxes / scale).clip(0, image.shape[1::-1] * 2)
        kept = distinct(boxes, scores[cells], SAME_IN_SEARCH)
        return [Detection(boxes[i], float(scores[cells[i]])) for i in kept if uncut[i]]

    def segment(
        self,
        image: Array,
        expected: Sequence[Array],
        everyone: Sequence[Array] = (),
        retry: bool = True,
    ) -> list[Detection]:
        """The person who best fits each box, with their mask. Other calls look for `everyone`."""
        crops = [crop_picture(image, box) for box in expected]
        outputs = self._crop.run(
            {
                "images": np.array([c.picture for c in crops]),
                "expected": np.array([c.expected for c in crops]),
            }
        )
        found, outgrown = [], []
        for crop, score, box, logits in zip(crops, *outputs, strict=True):
            mask, body = _body(logits, box)
            if not (score and mask.size):
                continue
            fitted = min(body[0], body[1], CROP[1] - body[2], CROP[0] - body[3]) > CROP_EDGE
            if fitted or not retry:
                found.append(Detection(crop.in_frame(body), float(score), mask if fitted else None))
            elif not _is_part_of_another(crop.in_frame(body), stacked(everyone)):
                outgrown.append(crop.in_frame(body + MORE_ROOM))
        return found + (self.segment(image, outgrown, retry=False) if outgrown else [])

    def _batches(self, expected: Sequence[Array]) -> list[Sequence[Array]]:
        """One for each core of a CPU, and at least two. A GPU takes them all together."""
        shares = 1 if self._crop.batched else max(cores(), 2)
        step = min(max(-(-len(expected) // shares), 1), MOST_BATCH)
        return [expected[i : i + step] for i in range(0, len(expected), step)]

    def find(
        self, frame: Frame, expected: Sequence[Array], search: Scope | None
    ) -> list[Detection]:
        jobs = [partial(self.search, frame.image, search)] if search else []
        jobs += [partial(self.segment, frame.image, b, expected) for b in self._batches(expected)]
        # The last runs on the camera's own thread, so that any number can share a GPU's batch.
        others = [self._workers.submit(job) for job in jobs[:-1]]
        found = jobs[-1]() if jobs else []
        found += [detection for future in others for detection in future.result()]
        # Where a search and a crop found the same person, the crop's mask wins.
        ranks = np.array([d.score + (d.mask is not None) for d in found])
        return [found[i] for i in distinct(stacked([d.box for d in found]), ranks, SAME_IN_CROPS)]
