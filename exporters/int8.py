"""Graphs with 8-bit numbers, which a CPU runs two or three times as fast."""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx

from gaitwatch.embedding.sessions import runtime
from gaitwatch.support.arrays import Array


class _Examples:
    def __init__(self, examples: Iterable[dict[str, Array]]) -> None:
        self._examples = iter(examples)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._examples, None)


def _quantised(graph: onnx.ModelProto, quantise: Callable[..., None]) -> onnx.ModelProto:
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "fp32.onnx"), Path(folder, "int8.onnx")
        onnx.save(graph, source)
        logging.disable(logging.WARNING)
        try:  # Full 8-bit weights overflow on processors without VNNI.
            quantise(source, target, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)
        made = onnx.load(target)
    onnx.helper.set_model_props(made, {entry.key: entry.value for entry in graph.metadata_props})
    return made


def calibrated(
    graph: onnx.ModelProto, examples: Iterable[dict[str, Array]], nodes: list[str]
) -> onnx.ModelProto:
    """With `nodes` in int8, over the ranges that the examples give them."""
    runtime()
    from onnxruntime import quantization

    quantise = partial(
        quantization.quantize_static,
        calibration_data_reader=_Examples(examples),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
        nodes_to_quantize=nodes,
    )
    return _quantised(graph, quantise)


def self_ranging(graph: onnx.ModelProto, nodes: list[str]) -> onnx.ModelProto:
    """With `nodes` in int8, over the range of each input that they get."""
    runtime()
    from onnxruntime import quantization

    return _quantised(graph, partial(quantization.quantize_dynamic, nodes_to_quantize=nodes))
