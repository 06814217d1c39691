"""Running the real networks on a provider, on input whose answer is known."""

from contextlib import closing
from pathlib import Path

import numpy as np

from gaitwatch.embedding.model import GaitModel, ModelFiles, as_on_a_gpu
from gaitwatch.embedding.sessions import CPU, LABELS
from gaitwatch.segmenting import HEIGHT, WIDTH
from gaitwatch.segmenting.yolo import Yolo
from gaitwatch.sources.video import Video
from gaitwatch.support.errors import SetupError
from gaitwatch.support.paths import ASSETS

FRAMES = 8  # Of a walk of noise
LEAST_ALIKE = 0.999  # The cosine between a provider's embedding and the CPU's
WALKER = ASSETS / "demo" / "walker-b-3.mp4"
IN_VIEW_S = 2.0  # The walker is whole in the picture by then.
LOOKS_A_SECOND = 2


def rehearse_gait(files: ModelFiles, provider: str) -> GaitModel:
    walk = np.random.default_rng(0).integers(256, size=(FRAMES, HEIGHT, WIDTH), dtype=np.uint8)
    model = GaitModel(files, provider)
    reference = GaitModel(files if provider == CPU else as_on_a_gpu(files), CPU)
    alike = model.embed(walk).vector @ reference.embed(walk).vector
    if not alike > LEAST_ALIKE:
        raise SetupError(
            f"It gives wrong embeddings on {LABELS[provider]}: their cosine with the CPU's is "
            f"{alike:.3f}. Update the driver, or use --device cpu."
        )
    return model


def rehearse_yolo(bundle: Path, provider: str) -> None:
    with closing(Video(str(WALKER))) as video:
        image = next(f.image for f in video.frames(LOOKS_A_SECOND) if f.time >= IN_VIEW_S)
    with closing(Yolo(bundle, provider)) as yolo:
        boxes = [detection.box for detection in yolo.search(image)]
        found = yolo.segment(image, boxes[:1]) if boxes else []
    if not any(detection.mask is not None for detection in found):
        raise SetupError(
            f"It runs on {LABELS[provider]}, but does not find the demo's walker. "
            "Try other weights, or another --device."
        )
