"""Reads the ONNX file's weights under the names and in the layouts that the networks use."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant_models.builder.onnx_file import read_graph
from sonant_models.builder.weights import Weights


def read_onnx(path: Path) -> Weights:
    """Read the weights.

    The export lost most of their names, so they are named after their biases and nodes.
    """
    nodes, arrays = read_graph(path)
    bias_added_to = {
        given: bias
        for node in nodes
        if node.op_type == "Add"
        for bias, given in (node.input, node.input[::-1])
        if bias.endswith(".bias")
    }
    for node in nodes:
        layer = ".".join(node.name.split("/")[1:-1])
        if node.op_type in ("Conv", "ConvTranspose") and len(node.input) == 3:
            arrays[node.input[2].removesuffix("bias") + "weight"] = arrays[node.input[1]]
        elif node.op_type == "Conv":
            arrays[layer.replace("encoder.", "encoder.predictor.") + ".weight"] = arrays[node.input[1]]
        elif node.op_type == "MatMul" and node.output[0] in bias_added_to:
            name = bias_added_to[node.output[0]].removesuffix("bias") + "weight"
            arrays[name] = arrays[node.input[1]].T
        elif node.op_type == "LSTM":
            weight_ih, weight_hh, biases = (arrays[name] for name in node.input[1:4])
            arrays[f"{layer}.weight_ih"] = _gates_in_mil_order(weight_ih)
            arrays[f"{layer}.weight_hh"] = _gates_in_mil_order(weight_hh)
            arrays[f"{layer}.bias"] = _gates_in_mil_order(np.add(*np.split(biases, 2, axis=1)))
    return Weights(arrays.__getitem__, frozenset(arrays))


def _gates_in_mil_order(array: NDArray[Any]) -> NDArray[Any]:
    i, o, f, c = np.split(array, 4, axis=1)
    return np.concatenate([i, f, o, c], axis=1)
