"""The last pass: pack the weights, and bind each fused op to its kernel."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from milrun.buffers import Floats
from milrun.graph import Op, Var
from milrun.kernels import blas, int7, integers, layers
from milrun.kernels.channelwise import add_signals, channelwise
from milrun.kernels.dense import Dense
from milrun.kernels.depthwise import Depthwise
from milrun.kernels.functions import Activation
from milrun.kernels.integers import WeightFormat
from milrun.kernels.layer_norm import normalize
from milrun.kernels.lstm import Lstm
from milrun.kernels.moments import moments
from milrun.kernels.plane_weights import PlaneWeights
from milrun.kernels.processor import REGISTER_FLOATS
from milrun.kernels.tiled_conv import SignalConv
from milrun.kernels.tilings import TILINGS
from milrun.kernels.weights import pack, pack_panels, pad_to_vectors
from milrun.rewrites.editor import (
    Editor,
    Rule,
    arg,
    has_constant_inputs,
    is_float,
    is_static,
    make_kernel,
    value,
)
from milrun.rewrites.fused import (
    Channelwise,
    DepthwiseConv,
    DirectConv,
    Linear,
    Moments,
    RowNorm,
    SignalSum,
    TiledConv,
)
from milrun.rewrites.products import row_norm_of

LSTM_ACTIVATIONS = {"recurrent_activation": "sigmoid", "cell_activation": "tanh", "activation": "tanh"}
LSTM_DIRECTIONS = {"forward": ("",), "bidirectional": ("", "_back")}
MANY_CHANNELS = 1024
FEWEST_ROUNDED = 64  # a product with fewer rows or columns of weights gains nothing from integers
FEWEST_IN_INT7 = 128  # in a narrower layer, preparing the rows costs most of what int7 saves


def rules(narrowest: WeightFormat) -> tuple[Rule, ...]:
    convs = (partial(rule, _without_int7(narrowest)) for rule in (direct_conv, tiled_conv))
    return partial(linear, narrowest), *convs, depthwise_conv, signal, layer_norm, lstm


def _without_int7(narrowest: WeightFormat) -> WeightFormat:
    return _without_bytes(narrowest) if narrowest is WeightFormat.INT7 else narrowest


def _without_bytes(narrowest: WeightFormat) -> WeightFormat:
    """The format of the layers that need more than 8 bits."""
    if narrowest <= WeightFormat.INT16:
        return narrowest
    return WeightFormat.INT16 if WeightFormat.INT16 in integers.FAST_FORMATS else WeightFormat.FLOAT32


def _bind(kind: str, op: Op, kernel: Callable[..., Any], *names: str) -> list[Op]:
    inputs = {name: op.inputs[name] for name in names if name in op.inputs}
    return [make_kernel(kind, op.outputs, kernel, **inputs)]


def _table(norm: RowNorm) -> Floats:
    return pad_to_vectors(np.stack([norm.gamma, norm.beta]))


def _bias(bias: Var | None, weight: Var) -> Floats:
    return pad_to_vectors(np.zeros(len(weight.value), np.float32) if bias is None else bias.value)


def _rows(result: Var, channel_axis: int) -> int | None:
    """The rows of the product that gives `result`, unless they are flexible."""
    return math.prod(result.shape) // max(1, result.shape[channel_axis]) if is_static(result.shape) else None


def _is_worth_rounding(weight: Var) -> bool:
    columns, depth = len(weight.value), math.prod(weight.value.shape[1:])
    return min(columns, depth) >= FEWEST_ROUNDED and depth <= integers.MOST_DEPTH


def _linear_format(narrowest: WeightFormat, op: Linear) -> WeightFormat:
    if not _is_worth_rounding(op.weights[0]):
        return WeightFormat.FLOAT32
    if _rows(op.outputs[0], -1) == 1:  # no other row evens out its noise
        return _without_bytes(narrowest)
    is_narrow = min(op.depth, len(op.weights[0].value)) < FEWEST_IN_INT7
    return _without_int7(narrowest) if is_narrow or op.depth % int7.BLOCK else narrowest


def _can_round_conv(weight: Var) -> bool:
    return _is_worth_rounding(weight) and weight.value.shape[1] % 2 == 0


def _conv_format(narrowest: WeightFormat, weight: Var) -> WeightFormat:
    """Choose a convolution's weight format: at least 16 bits, except for short filters.

    Tiles gain nothing for 2 taps. With 3 taps over many channels, filters hold most of a model's weights, and
    run as fast directly in int8 as by tiles in int16.
    """
    _, channels, *kernel = weight.value.shape
    if not _can_round_conv(weight):
        return WeightFormat.FLOAT32
    is_short = kernel == [2] or (kernel == [3] and channels >= MANY_CHANNELS)
    return narrowest if is_short else _without_bytes(narrowest)


def linear(narrowest: WeightFormat, editor: Editor, op: Op) -> list[Op] | None:
    if not isinstance(op, Linear):
        return None
    key = op.weights, _linear_format(narrowest, op)
    if key not in editor.memo:  # layers that share weights share their panels
        packed = pack(*(var.value for var in op.weights), format=key[1])
        editor.memo[key] = blas.faster_form(packed, _rows(op.outputs[0], -1))
    bias = pad_to_vectors(np.concatenate([var.value for var in op.biases]))
    is_exact_cheap = REGISTER_FLOATS >= 16  # with AVX-512, it costs only 2% more
    is_rough = op.activation is Activation.GELU and key[1] >= WeightFormat.INT8 and not is_exact_cheap
    activation = Activation.ROUGH_GELU if is_rough else op.activation
    dense = blas.layer(editor.memo[key], bias, activation=activation, slope=op.slope)
    if op.norm:
        dense.norm, dense.epsilon = _table(op.norm), op.norm.epsilon
    if op.shape is None:
        return _bind("dense_kernel", op, partial(layers.linear, dense), "x", "addend")
    moves = {name: rows for name, rows in (("source", op.source), ("target", op.target)) if rows is not None}
    kernel = partial(layers.shuffled_linear, dense, shape=op.shape, **moves)
    return _bind("dense_kernel", op, kernel, "x", "addend")


def direct_conv(narrowest: WeightFormat, editor: Editor, op: Op) -> list[Op] | None:
    if not isinstance(op, DirectConv):
        return None
    packed = pack(op.weight.value, format=_conv_format(narrowest, op.weight))
    weights = blas.faster_form(packed, _rows(op.outputs[0], 1))
    dense = blas.layer(weights, _bias(op.bias, op.weight), activation=op.activation, slope=op.slope)
    return _bind("dense_conv_kernel", op, layers.Conv(dense, op.geometry), "x", "addend")


def depthwise_conv(editor: Editor, op: Op) -> list[Op] | None:
    if not isinstance(op, DepthwiseConv):
        return None
    channels = len(op.weight.value)
    taps = pad_to_vectors(op.weight.value.reshape(channels, -1).T)
    filters = Depthwise(taps, _bias(op.bias, op.weight), channels, op.activation, op.slope)
    return _bind("depthwise_kernel", op, layers.Conv(filters, op.geometry), "x", "addend")


def tiled_conv(narrowest: WeightFormat, editor: Editor, op: Op) -> list[Op] | None:
    if not isinstance(op, TiledConv):
        return None
    format = _conv_format(narrowest, op.weight)
    if format is WeightFormat.FLOAT32 and _can_round_conv(op.weight):
        format = min(narrowest, WeightFormat.INT16)  # planes of integers are mapped from such taps
    weights = pack(op.weight.value, format=format)
    (taps,) = op.geometry.kernel
    # Winograd's tiles need 16 bits. Where only bytes are fast, Fourier's win even for three taps.
    by_winograd = taps == 3 and (format is WeightFormat.FLOAT32 or _without_bytes(narrowest) is format)
    tilings = tuple(each for each in TILINGS if taps in each.taps and each.is_winograd == by_winograd)
    planes = None if format is WeightFormat.INT8 else PlaneWeights(weights, taps, narrowest, tilings)
    direct = layers.Conv(Dense(weights, _bias(op.bias, op.weight)), op.geometry)
    conv = SignalConv(
        direct, planes, op.activation, with_moments=len(op.outputs) > 1, reusable_addend=op.reusable_addend
    )
    return _bind("tiled_conv_kernel", op, conv, "x", "addends", "centre", "scale", "shift", "slope", "gain")


def signal(editor: Editor, op: Op) -> list[Op] | None:
    if isinstance(op, Moments):
        return _bind("moments", op, moments, "x")
    if isinstance(op, SignalSum):
        return _bind("signal_sum", op, add_signals, "parts", "addend")
    if isinstance(op, Channelwise):
        return _bind("channelwise", op, partial(channelwise, activation=op.activation), *op.inputs)
    return None


def layer_norm(editor: Editor, op: Op) -> list[Op] | None:
    if not (norm := row_norm_of(op)) or not is_float(arg(op, "x")):
        return None
    kernel = partial(normalize, norm=_table(norm), epsilon=norm.epsilon)
    return _bind("layer_norm_kernel", op, kernel, "x")


def lstm(editor: Editor, op: Op) -> list[Op] | None:
    if (
        op.kind != "lstm"
        or not has_constant_inputs(op, "x", "initial_h", "initial_c")
        or not value(op, "output_sequence")
    ):
        return None
    ways = LSTM_DIRECTIONS.get(value(op, "direction", "forward"))
    usual = all(value(op, name, default) == default for name, default in LSTM_ACTIVATIONS.items())
    if not ways or not usual or {"peephole", "peephole_back", "clip"} & op.inputs.keys():
        return None
    weights = [value(op, f"weight_ih{way}") for way in ways]
    bias = np.concatenate([value(op, f"bias{way}", np.zeros(len(weights[0]), np.float32)) for way in ways])
    recurrent = pack_panels(*(pad_to_vectors(value(op, f"weight_hh{way}").T).T for way in ways))
    project = blas.layer(blas.faster_form(pack(*weights), _rows(op.outputs[0], -1)), pad_to_vectors(bias))
    kernel = Lstm(project, recurrent.reshape(len(ways), -1, *recurrent.shape[1:]))
    return _bind("lstm_kernel", op, kernel, "x", "initial_h", "initial_c")
