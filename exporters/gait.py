"""A gait network as two ONNX graphs, for any batch size and walk length."""

import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from exporters import int8
from exporters.graphs import traced
from gaitwatch.embedding.model import (
    ENCODER,
    HEAD,
    QUICK_ENCODER,
    QUICK_HEAD,
    GaitModel,
    ModelFiles,
    write_model,
)
from gaitwatch.segmenting import HEIGHT, WIDTH
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from training.networks.network import GaitNetwork, load_network

MOST_ERROR = 1e-3  # In any element of a unit-length embedding
MOST_FRAMES = 100  # Of a walk that a graph is checked on
CALIBRATION_WALKS = 32  # With fewer, no int8 encoder is made.
MOST_INT8_DISTANCE = 0.01  # By which int8 may move an embedding. People are some 0.6 apart.
LARGE_MATRIX = 1_000_000  # Numbers. To read so many takes longer than to multiply by them.


class _Stage(nn.Module):
    def __init__(self, network: GaitNetwork, method: Callable[..., tuple[Tensor, Tensor]]) -> None:
        super().__init__()
        self.network, self.method = network, method

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        return self.method(*inputs)


@torch.no_grad()
def parity_error(network: GaitNetwork, model: GaitModel, walks: Sequence[Array]) -> float:
    """How far the runtime's embeddings, made piece by piece, are from PyTorch's of whole walks."""
    errors = []
    for walk in walks:
        parts = network.embed(torch.tensor(walk[None]))[0]
        expected = parts.numpy().ravel() / parts.shape[1] ** 0.5
        errors.append(abs(expected - model.embed(walk).vector).max())
    return float(np.max(errors))


def _quick_encoder(graph: onnx.ModelProto, walks: Sequence[Array]) -> onnx.ModelProto | None:
    """The first convolution stays exact: with its one channel, int8 would be slower."""
    convolutions = [node.name for node in graph.graph.node if node.op_type == "Conv"][1:]
    if not convolutions:
        return None
    between = [node.name for node in graph.graph.node if node.op_type in ("Relu", "MaxPool")]
    examples = ({"silhouettes": walk[None]} for walk in walks)
    return int8.calibrated(graph, examples, convolutions + between)


def _quick_head(graph: onnx.ModelProto) -> onnx.ModelProto | None:
    large = {w.name for w in graph.graph.initializer if math.prod(w.dims) >= LARGE_MATRIX}
    products = [n.name for n in graph.graph.node if n.op_type == "MatMul" and n.input[1] in large]
    return int8.self_ranging(graph, products) if products else None


def _quick_files(exact: GaitModel, walks: Sequence[Array]) -> ModelFiles:
    """The int8 graphs, if they embed the walks that they were not calibrated on as `exact` does."""
    if len(walks) < CALIBRATION_WALKS:
        return {}
    encoder, head = (onnx.load_from_string(exact.files[name]) for name in (ENCODER, HEAD))
    graphs = {QUICK_ENCODER: _quick_encoder(encoder, walks[::2]), QUICK_HEAD: _quick_head(head)}
    files = {name: graph.SerializeToString() for name, graph in graphs.items() if graph}
    if not files:
        return {}
    quick = GaitModel(exact.files | files)
    moved = (1 - exact.embed(walk).vector @ quick.embed(walk).vector for walk in walks[1::2])
    return files if all(distance < MOST_INT8_DISTANCE for distance in moved) else {}


def export_gait(folder: Path, walks: Sequence[Array]) -> float:
    """Write the ONNX files beside the folder's weights, if they agree with PyTorch on `walks`."""
    network, recipe = load_network(folder)
    walks = [walk[:MOST_FRAMES] for walk in walks]
    example = torch.zeros(2, 7, HEIGHT, WIDTH, dtype=torch.uint8)
    pooled, series = (tensor.detach() for tensor in network.encode_both_ways(example))
    batch, frames = {0: "batch"}, {0: "batch", 2: "frames"}
    graphs = {
        ENCODER: traced(
            _Stage(network, network.encode_both_ways),
            {"silhouettes": (example, {0: "batch", 1: "frames"})},
            {"pooled": batch, "series": frames},
        ),
        HEAD: traced(
            _Stage(network, network.embed_both_ways),
            {"pooled": (pooled, batch), "series": (series, frames)},
            {"embedding": batch, "views": batch},
        ),
    }
    about = {
        "input_size": [HEIGHT, WIDTH],
        "fps": recipe.data.fps,
        "parts": network.backbone.parts,
        "views": network.views,
        "thresholds": recipe.matching.model_dump(),
        "recipe": recipe.model_dump(mode="json"),
        "licence": recipe.licence,
    }
    for graph in graphs.values():
        onnx.helper.set_model_props(graph, {key: json.dumps(value) for key, value in about.items()})
    files = {name: graph.SerializeToString() for name, graph in graphs.items()}
    exact = GaitModel(files)
    error = parity_error(network, exact, walks)
    if not error < MOST_ERROR:
        raise GaitwatchError(
            f"The ONNX model differs from PyTorch by {error:.1e}, so it was not written. "
            "If that is nan, training diverged."
        )
    write_model(files | _quick_files(exact, walks), folder)
    return error
