"""The peer: Ultralytics' `YOLO.track` with ByteTrack, persons only, on all cores.

python -m benchmarks.peer WEIGHTS BACKEND CLIP MOST_FRAMES prints one JSON object.
"""

import itertools
import json
import os
import shutil
import sys
import time
from contextlib import closing, redirect_stdout
from pathlib import Path

from gaitwatch.sources.video import Video
from gaitwatch.support import paths
from gaitwatch.support.threads import cores

BACKENDS = {"pytorch": ".pt", "onnx": ".onnx", "openvino": "_openvino_model"}


def _to_openvino(graph: str, folder: Path) -> None:
    """By way of ONNX: Ultralytics' own route needs `torch.jit.trace`, which new torch lacks."""
    import onnx
    import openvino

    openvino.save_model(openvino.convert_model(graph), folder / "model.xml", compress_to_fp16=False)
    about = {entry.key: entry.value for entry in onnx.load(graph).metadata_props}
    (folder / "metadata.yaml").write_text(json.dumps(about), encoding="utf-8")


def track(weights: Path, backend: str, clip: str, most: int) -> dict[str, object]:
    started = time.perf_counter()
    os.environ.update(CI="true", ORT_DISABLE_TELEMETRY="1")  # CI turns OpenVINO's telemetry off.
    import torch

    from exporters.yolo import private_ultralytics
    from gaitwatch.segmenting.yolo import search_picture

    yolo = private_ultralytics().YOLO
    with closing(Video(clip)) as video:  # Exports get the clip's shape, not a slower square.
        size = list(search_picture(next(video.frames(1)).image)[0].shape[:2])
    copy = paths.cache("peer", "x".join(map(str, size))) / weights.name
    model = copy.with_name(copy.stem + BACKENDS[backend])
    if not model.exists():
        shutil.copyfile(weights, copy)
        if backend != "pytorch":
            graph = yolo(copy).export(format="onnx", imgsz=size, device="cpu")
        if backend == "openvino":
            _to_openvino(graph, model)
    results = yolo(model, task="segment").track(
        clip, stream=True, classes=[0], tracker="bytetrack.yaml", imgsz=size, verbose=False
    )
    boxes, first = [], 0.0
    for result in itertools.islice(results, most):
        if not boxes:
            torch.set_num_threads(cores())  # Ultralytics leaves one core out.
            first = time.perf_counter()
        ids = [] if result.boxes.id is None else result.boxes.id.int().tolist()
        boxes.append(dict(zip(ids, result.boxes.xyxy.tolist(), strict=False)))
    fps = (len(boxes) - 1) / (time.perf_counter() - first)
    return {"fps": fps, "start_up": first - started, "boxes": boxes}


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        measured = track(Path(sys.argv[1]), sys.argv[2], sys.argv[3], int(sys.argv[4]))
    print(json.dumps(measured))
