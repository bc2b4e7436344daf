"""The last pass: pack the weights, and bind each fused op to its kernel."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from milrun.graph import Op
from milrun.kernels import layers, norms
from milrun.kernels.buffers import Floats
from milrun.kernels.dense import NO_UNITS, Dense
from milrun.kernels.fixed_point import round_rows
from milrun.kernels.functions import IDENTITY
from milrun.kernels.gemm import lanes, pack
from milrun.kernels.lstm import Lstm
from milrun.kernels.tiled_conv import TiledConv
from milrun.ops.registry import ints
from milrun.ops.windows import per_axis
from milrun.rewrites.editor import Editor, arg, fixed, group, is_float, make, value
from milrun.rewrites.products import is_row_norm

LSTM_ACTIVATIONS = {"recurrent_activation": "sigmoid", "cell_activation": "tanh", "activation": "tanh"}
LSTM_DIRECTIONS = {"forward": ("",), "bidirectional": ("", "_back")}


def _bind(op: Op, function: Callable[..., Any], *names: str) -> list[Op]:
    inputs = {name: op.inputs[name] for name in names if name in op.inputs}
    return [make(f"{op.kind}_kernel", op.outputs, function, **inputs)]


def _norm(op: Op, width: int) -> Floats:
    return lanes(np.stack([np.broadcast_to(value(op, *each), width) for each in (("gamma", 1), ("beta", 0))]))


def _dense(op: Op, bias: Floats, weights: Floats, units: Floats = NO_UNITS) -> Dense:
    activation, slope = value(op, "activation", IDENTITY), float(value(op, "slope", 0))
    product = Dense(weights, lanes(bias), len(bias), activation=activation, slope=slope, units=units)
    if "epsilon" in op.inputs:
        product.norm, product.epsilon = _norm(op, product.depth), float(value(op, "epsilon"))
    return product


def _pack_pairs(*weights: Floats) -> tuple[Floats, Floats]:
    pairs, units = zip(*map(round_rows, weights), strict=True)
    return pack(*pairs), lanes(np.concatenate(units))


def _bias(op: Op, name: str, weight: Floats) -> Floats:
    bias: Floats = value(op, name, np.zeros(len(weight), np.float32))
    return bias


def dense(editor: Editor, op: Op) -> list[Op] | None:
    if op.kind != "dense":
        return None
    key = weights, in_pairs = group(op, "weights"), "fixed_point" in op.inputs
    if key not in editor.memo:  # layers that share weights share their panels
        values = [var.value for var in weights]
        editor.memo[key] = _pack_pairs(*values) if in_pairs else (pack(*values),)
    product = _dense(op, np.concatenate([var.value for var in group(op, "biases")]), *editor.memo[key])
    layer = layers.shuffled_linear if "shape" in op.inputs else layers.linear
    return _bind(op, partial(layer, product), "x", "addend", "shape", "source", "target")


def _conv(op: Op, product: Dense) -> layers.Conv:
    kernel, pad = value(op, "weight").shape[2:], value(op, "pad")
    strides, dilations = (per_axis(value(op, name), len(kernel)) for name in ("strides", "dilations"))
    return layers.Conv(
        product,
        kernel,
        strides,
        dilations,
        value(op, "pad_type", "valid"),
        None if pad is None else ints(pad),
    )


def dense_conv(editor: Editor, op: Op) -> list[Op] | None:
    if op.kind != "dense_conv":
        return None
    weight = value(op, "weight")
    return _bind(op, _conv(op, _dense(op, _bias(op, "bias", weight), pack(weight))), "x", "addend")


def tiled_conv(editor: Editor, op: Op) -> list[Op] | None:
    if op.kind != "tiled_conv":
        return None
    weight = value(op, "weight")
    direct = _conv(op, Dense(pack(weight), lanes(_bias(op, "bias", weight)), len(weight)))
    conv = TiledConv(direct, value(op, "activation", IDENTITY), with_moments=len(op.outputs) > 1)
    return _bind(op, conv, "x", "addends", "centre", "scale", "shift", "slope", "gain")


def layer_norm(editor: Editor, op: Op) -> list[Op] | None:
    if not is_row_norm(op) or not is_float(x := arg(op, "x")):
        return None
    norm, epsilon = _norm(op, (x.shape or ())[-1] or 0), float(value(op, "epsilon", 1e-5))
    return _bind(op, partial(norms.layer_norm, norm=norm, epsilon=epsilon), "x")


def lstm(editor: Editor, op: Op) -> list[Op] | None:
    if op.kind != "lstm" or not fixed(op, "x", "initial_h", "initial_c") or not value(op, "output_sequence"):
        return None
    ways = LSTM_DIRECTIONS.get(value(op, "direction", "forward"))
    usual = all(value(op, name, default) == default for name, default in LSTM_ACTIVATIONS.items())
    if not ways or not usual or {"peephole", "peephole_back", "clip"} & op.inputs.keys():
        return None
    weights = [value(op, f"weight_ih{way}") for way in ways]
    bias = np.concatenate([_bias(op, f"bias{way}", weights[0]) for way in ways])
    recurrent = pack(*(lanes(value(op, f"weight_hh{way}").T).T for way in ways))
    kernel = Lstm(
        Dense(pack(*weights), lanes(bias), len(bias)), recurrent.reshape(len(ways), -1, *recurrent.shape[1:])
    )
    return _bind(op, kernel, "x", "initial_h", "initial_c")
