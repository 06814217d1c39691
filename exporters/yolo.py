"""Ultralytics segmentation weights to the one portable bundle that the runtime loads."""

import logging
import os
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import cv2
import numpy as np
import onnx
import torch
from PIL import Image

from exporters import int8
from exporters.graphs import traced
from exporters.person_yolo import CropYolo, SearchYolo
from gaitwatch.embedding.sessions import runtime
from gaitwatch.segmenting.pictures import crop_picture, search_picture
from gaitwatch.segmenting.yolo import BUNDLE_FORMAT
from gaitwatch.sources.video import Video
from gaitwatch.support import paths
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.files import replacing

HEADS = ("Segment", "Segment26")
BRANCHES = ("cv2", "cv3", "cv4")  # Of a head: boxes, scores and mask coefficients
BOX_SIDES = 4


def private_ultralytics() -> ModuleType:
    """Ultralytics with no analytics, no installs, no pickled code and settings of its own."""
    os.environ.update(
        YOLO_AUTOINSTALL="False",
        YOLO_CONFIG_DIR=str(paths.cache("ultralytics")),
        YOLO_OFFLINE="True",  # Stops its test for a network and its analytics, not a download.
        YOLO_VERBOSE="False",
        ULTRALYTICS_SAFE_LOAD="True",
    )
    open_image = Image.open
    import ultralytics

    Image.open = open_image  # Its replacement raises ImportError on a damaged picture.
    ultralytics.utils.LOGGER.setLevel(logging.CRITICAL)
    ultralytics.settings.update(sync=False)
    return ultralytics


def download_weights(target: Path) -> None:
    downloads = private_ultralytics().utils.downloads
    with TemporaryDirectory(dir=target.parent) as folder:
        partial = Path(folder) / target.name
        try:
            downloads.attempt_download_asset(partial, retry=0, progress=False)
            partial.replace(target)
        except Exception as error:
            raise GaitwatchError(
                f"The YOLO weights ({target.name}) could not be downloaded. "
                "Connect to the internet "
                "once, name a copy with --yolo or GAITWATCH_YOLO, or use --segmenter motion."
            ) from error


def _fuse(model: Any) -> None:
    """Fold batch normalisation, and keep the branches in which several cells see each person.

    YOLO26 has a second set, with one cell a person. That serves if a file holds no other.
    """
    head = model.model[-1]
    prefix = "one2one_" if head.cv2 is None else ""
    branches = {name: getattr(head, prefix + name) for name in BRANCHES}
    model.fuse(verbose=False)  # Which set this drops depends on the release.
    for name, branch in branches.items():
        setattr(head, name, branch)


def _load(weights: Path) -> tuple[Any, int]:
    try:
        loaded = private_ultralytics().YOLO(weights.resolve())
        model = loaded.model.float().eval()
        if type(model.model[-1]).__name__ not in HEADS:
            raise TypeError("its head draws no masks, or draws them in another way")
        person = list(loaded.names.values()).index("person")
    except Exception as error:
        raise GaitwatchError(
            f"{weights} is not YOLOv8, YOLO11 or YOLO26 segmentation weights with a person "
            "class. Use one such as yolov8n-seg.pt."
        ) from error
    _fuse(model)
    first = model.model[0].conv
    # Now it takes BGRA from 0 to 255: the quick int8 kernels need channels in fours.
    first.weight.data = torch.nn.functional.pad(first.weight.data.flip(1) / 255, (0, 0, 0, 0, 0, 1))
    return model, person


def _calibration_scenes(weights: Path) -> Iterator[tuple[Array, Array]]:
    """Pictures that every user has, each with the boxes of its people."""
    ultralytics = private_ultralytics()
    pictures = []
    for path in sorted(ultralytics.utils.ASSETS.glob("*.jpg")):
        photo = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
        assert photo is not None
        grey = cv2.cvtColor(cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
        far = cv2.resize(photo, None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA)
        crowd = np.tile(far, (3, 3, 1))
        pictures += [photo, grey, far, crowd]
    for path in sorted((paths.ASSETS / "demo").glob("*.mp4"))[::3]:
        with closing(Video(str(path))) as video:
            pictures.append([frame.image for frame in video.frames(1)][2])
    finder = ultralytics.YOLO(weights.resolve())
    for picture in pictures:
        boxes = finder.predict(picture, classes=[0], device="cpu", verbose=False)[0].boxes
        yield picture, boxes.xyxy.numpy()[:4]


def _int8_nodes(graph: onnx.GraphProto) -> list[str]:
    """All but the nodes for which 256 levels are too coarse."""
    filters = {weights.name: weights.dims[0] for weights in graph.initializer if weights.dims}

    def stays_float(node: onnx.NodeProto) -> bool:
        if node.op_type == "Conv":  # YOLO26 gives a box's sides outright, and not as chances.
            return filters.get(node.input[1]) == BOX_SIDES
        decodes = node.name.count("/") <= 1  # It follows the network's own layers.
        attends = node.op_type in ("MatMul", "Softmax")
        return decodes or attends

    return [node.name for node in graph.node if not stays_float(node)]


def export_yolo(weights: Path, out: Path) -> None:
    """Write the search and crop graphs, each in fp32, fp16 and int8."""
    runtime()
    from onnxruntime.transformers.float16 import convert_float_to_float16

    model, person = _load(weights)
    scenes = list(_calibration_scenes(weights))
    crops = [crop_picture(image, box) for image, boxes in scenes for box in boxes]
    if not crops:
        raise GaitwatchError(
            f"{weights} finds nobody in Ultralytics' sample pictures, so it cannot be calibrated. "
            "Use weights such as yolov8n-seg.pt."
        )
    batch = {0: "batch"}
    cells = batch | {1: "cells"}
    plans = {
        "search": (
            SearchYolo(model, person),
            [{"images": search_picture(image)[0][None]} for image, _ in scenes],
            batch | {1: "rows", 2: "columns"},
            {"scores": cells, "reaches": cells},
        ),
        "crop": (
            CropYolo(model, person),
            [{"images": crop.picture[None], "expected": crop.expected[None]} for crop in crops],
            batch,
            {"scores": batch, "boxes": batch, "masks": batch},
        ),
    }
    with replacing(out) as partial, zipfile.ZipFile(partial, "w") as bundle:
        for name, (module, examples, axes, outputs) in plans.items():
            inputs = {key: (torch.from_numpy(value), axes) for key, value in examples[0].items()}
            graph = traced(module, inputs, outputs)
            onnx.helper.set_model_props(graph, {"licence": "AGPL-3.0", "weights": weights.name})
            stem = f"{BUNDLE_FORMAT}/{name}"
            bundle.writestr(f"{stem}.fp32.onnx", graph.SerializeToString())
            quick = int8.calibrated(graph, examples, _int8_nodes(graph.graph))
            bundle.writestr(f"{stem}.int8.onnx", quick.SerializeToString())
            half = convert_float_to_float16(graph, keep_io_types=True)
            bundle.writestr(f"{stem}.fp16.onnx", half.SerializeToString())
