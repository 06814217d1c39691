"""The gait model: a per-frame encoder and a light head, as a folder of ONNX files."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gaitwatch.embedding.batching import open_session
from gaitwatch.embedding.embedding import Embedding
from gaitwatch.embedding.sessions import CPU, CUDA, Session
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.paths import ASSETS

DEFAULT_MODEL = ASSETS / "model"
ENCODER, HEAD, WEIGHTS = "encoder.onnx", "head.onnx", "weights.safetensors"
QUICK_ENCODER, QUICK_HEAD = "encoder.int8.onnx", "head.int8.onnx"  # For CPUs, if a model has them
NETWORK_FILES = (ENCODER, HEAD, WEIGHTS, QUICK_ENCODER, QUICK_HEAD)
MOST_FRAMES_AT_ONCE = 16  # Bounds the encoder's memory.
PIECE = 3  # Frames of a growing walk that are encoded together
GPU_PIECES = 8  # In a batch
NEAR_VIEWS = 70.0  # Degrees from the likeliest view within which others refine it
VIEW_SOFTENING = 0.3  # A power of the chances: a network that learnt from short walks is too sure.

ModelFiles = dict[str, bytes]


def read_model(folder: Path) -> ModelFiles:
    if not all((folder / name).is_file() for name in (ENCODER, HEAD)):
        raise GaitwatchError(
            f"{folder} is not a model: it lacks {ENCODER} or {HEAD}. "
            "Give the model folder that `gaitwatch train` wrote."
        )
    return {n: (folder / n).read_bytes() for n in NETWORK_FILES if (folder / n).is_file()}


def model_in(site: ModelFiles) -> ModelFiles:
    """A site's own network if it has one, or else the shipped one."""
    if ENCODER not in site:
        return read_model(DEFAULT_MODEL)
    return {name: data for name, data in site.items() if name in NETWORK_FILES}


def as_on_a_gpu(files: ModelFiles) -> ModelFiles:
    """The files with which a CPU works out what a GPU does."""
    return {name: data for name, data in files.items() if name != QUICK_ENCODER}


def write_model(files: ModelFiles, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in {QUICK_ENCODER, QUICK_HEAD} - files.keys():
        (folder / name).unlink(missing_ok=True)  # It was made from an earlier network.
    for name, data in files.items():
        (folder / name).write_bytes(data)


def model_hash(files: ModelFiles) -> str:
    """Of the exact graphs. Their quick copies give embeddings that can be mixed with theirs."""
    return hashlib.sha256(files[ENCODER] + files[HEAD]).hexdigest()[:16]


def mean_view(views: list[float], chances: Array) -> float:
    """The circular mean, in degrees, of the likeliest view and its neighbours.

    Front and back look alike, and a mean of those two would point to the side.
    """
    likeliest = views[int(chances.argmax())]
    turns = np.radians(np.array(views) - likeliest)
    near = np.cos(turns) > np.cos(np.radians(NEAR_VIEWS))
    weights = near * chances**VIEW_SOFTENING
    turn = np.angle(weights @ np.exp(1j * turns), deg=True)
    return round(likeliest + float(turn), 1) % 360


@dataclass(frozen=True)
class Encoded:
    """Some consecutive frames, encoded as they are and mirrored."""

    pooled: Array  # (1, 2, a)
    runs: tuple[Array, ...]  # (1, 2, frames, b) each. A growing walk would be slow to keep joined.

    @property
    def series(self) -> Array:
        return np.concatenate(self.runs, axis=2)

    def then(self, later: "Encoded") -> "Encoded":
        return Encoded(np.maximum(self.pooled, later.pooled), self.runs + later.runs)


class GaitModel:
    def __init__(self, files: ModelFiles, provider: str = CPU) -> None:
        self.files, self.hash = files, model_hash(files)
        # TensorRT's fp16 would move embeddings, and the head is too light for any GPU.
        sizes = {"batch": GPU_PIECES, "frames": PIECE}
        if provider == CPU:
            self._encoder = open_session(files.get(QUICK_ENCODER, files[ENCODER]), CPU, sizes)
        else:
            self._encoder = open_session(files[ENCODER], CUDA, sizes)
        self._head = Session(files.get(QUICK_HEAD, files[HEAD]), CPU)
        try:
            about = {key: json.loads(value) for key, value in self._head.metadata.items()}
            self.fps: float = about["fps"]
            self.views: list[float] = about["views"]
            self.parts: int = about["parts"]
            self.thresholds: dict[str, float] = about["thresholds"]
        except (KeyError, ValueError) as error:
            raise GaitwatchError("That model does not describe itself. Export it again.") from error

    def encode(self, silhouettes: Array) -> Encoded:
        """Encode (frames, 64, 44) uint8."""
        if self._encoder.batched:
            return self._encode_in_pieces(silhouettes)
        first = np.ascontiguousarray(silhouettes[None, :MOST_FRAMES_AT_ONCE])
        pooled, series = self._encoder.run({"silhouettes": first})
        encoded = Encoded(pooled, (series,))
        rest = silhouettes[MOST_FRAMES_AT_ONCE:]
        return encoded.then(self.encode(rest)) if len(rest) else encoded

    def _encode_in_pieces(self, silhouettes: Array) -> Encoded:
        """The last piece is filled up with the last frame, which changes no maximum."""
        frames = len(silhouettes)
        filled = np.pad(silhouettes, ((0, -frames % PIECE), (0, 0), (0, 0)), mode="edge")
        pieces = filled.reshape(-1, PIECE, *filled.shape[1:])
        pooled, series = self._encoder.run({"silhouettes": pieces})
        joined = np.concatenate(series, axis=1)
        return Encoded(pooled.max(axis=0, keepdims=True), (joined[None, :, :frames],))

    def finish(self, encoded: Encoded) -> Embedding:
        series = encoded.series
        parts, chances = self._head.run({"pooled": encoded.pooled, "series": series})
        view = mean_view(self.views, chances[0]) if self.views else None
        return Embedding(parts.ravel() / np.float32(self.parts**0.5), view, series.shape[2])

    def embed(self, silhouettes: Array) -> Embedding:
        return self.finish(self.encode(silhouettes))
