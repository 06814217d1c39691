"""A gait network as two ONNX graphs, for any batch size and walk length."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from exporters.graphs import traced
from gaitwatch.embedding.model import ENCODER, HEAD, GaitModel, write_model
from gaitwatch.segmenting import HEIGHT, WIDTH
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from training.networks.network import GaitNetwork, load_network

MOST_ERROR = 1e-3  # In any element of a unit-length embedding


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
        parts = network.embed(torch.tensor(walk[None, :100]))[0]
        errors.append(
            abs(
                parts.numpy().ravel() / parts.shape[1] ** 0.5 - model.embed(walk[:100]).vector
            ).max()
        )
    return float(np.max(errors))


def export_gait(folder: Path, walks: Sequence[Array]) -> float:
    """Write the ONNX files beside the folder's weights, if they agree with PyTorch on `walks`."""
    network, recipe = load_network(folder)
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
    error = parity_error(network, GaitModel(files), walks)
    if not error < MOST_ERROR:
        raise GaitwatchError(
            f"The ONNX model differs from PyTorch by {error:.1e}, so it was not written. "
            "If that is nan, training diverged."
        )
    write_model(files, folder)
    return error
