"""Norms, activations and convolutions over [1, channels, time], as in vocoders."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from milrun.dtypes import Array
from milrun.graph import Op, Var
from milrun.kernels.functions import Activation
from milrun.kernels.tilings import TILINGS
from milrun.ops.normalization import DEFAULT_EPSILON
from milrun.ops.registry import ints
from milrun.ops.windows import per_axis
from milrun.rewrites.editor import (
    Editor,
    arg,
    constant,
    group,
    has_constant_inputs,
    is_float,
    make,
    operands,
    value,
)
from milrun.rewrites.fused import ChannelTransform, Channelwise, DirectConv, Moments, SignalSum, TiledConv
from milrun.rewrites.products import activation_of, convolution_of

FEWEST_CHANNELS = 16
OWN_THEIR_RESULTS = DirectConv, ChannelTransform, SignalSum  # their results are never views of other arrays
_ANGLE = ("mul", "x", "rate")
# x + gain * sin(alpha * x) ** 2 as people write it, and the `rate` for an alpha of one.
SNAKES = {
    ("add", "x", ("mul", ("add", ("mul", ("cos", _ANGLE), -0.5), 0.5), "gain")): 2,
    ("add", "x", ("mul", ("pow", ("sin", _ANGLE), 2), "gain")): 1,
    ("add", "x", ("mul", ("square", ("sin", _ANGLE)), "gain")): 1,
}


def _is_signal(var: Var) -> bool:
    shape = var.shape or ()
    return is_float(var) and len(shape) == 3 and shape[0] == 1 and (shape[1] or 0) >= FEWEST_CHANNELS


def _is_per_channel(var: Var, signal: Var) -> bool:
    if var.shape is None or signal.shape is None or len(var.shape) > 3:
        return False
    return (1, 1, 1, *var.shape)[-3:] in ((1, 1, 1), (1, signal.shape[1], 1))


def _column(signal: Var) -> Var:
    return Var(signal.name, shape=(1, (signal.shape or ())[1], 1))


def instance_norm_by_moments(editor: Editor, op: Op) -> list[Op] | None:
    """instance_norm(x) is (x - centre) * scale + shift, all from x's moments."""
    if op.kind != "instance_norm" or not _is_signal(x := arg(op, "x")):
        return None
    ops: list[Op] = []
    if x not in editor.memo:
        editor.memo[x] = Var(op.outputs[0].name)
        ops.append(Moments((editor.memo[x],), x=x))
    centre, scale = _column(x), _column(x)
    gamma, beta, epsilon = op.inputs.get("gamma"), op.inputs.get("beta"), op.inputs.get("epsilon")
    shift = constant(np.zeros((1, 1, 1), np.float32)) if beta is None else _column(x)
    if beta is not None:
        ops.append(make("reshape", shift, x=beta, shape=np.array([1, -1, 1])))
    return [
        *ops,
        make("standardizer", (centre, scale), _standardizer, x=editor.memo[x], gamma=gamma, epsilon=epsilon),
        Channelwise(op.outputs, x=x, centre=centre, scale=scale, shift=shift),
    ]


def _standardizer(
    x: Array, gamma: Array | float = 1.0, epsilon: Array | float = DEFAULT_EPSILON
) -> tuple[Array, ...]:
    return x[:1, :, None], (gamma / np.sqrt(x[1:] + epsilon))[:, :, None]


def _affine(editor: Editor, var: Var) -> Channelwise | None:
    op = editor.fusable_producer_of(var, Channelwise)
    return op if op and op.activation is Activation.IDENTITY else None


def _is_zero(var: Var | None) -> bool:
    return var is not None and var.value is not None and not np.any(var.value)


def fold_into_affine(editor: Editor, op: Op) -> list[Op] | None:
    """(x * scale + shift) times or plus a number for each channel has another scale and shift."""
    for x, y in operands(op) if op.kind in ("add", "mul") else ():
        if (affine := _affine(editor, x)) and _is_per_channel(y, x):
            scale, shift = _column(x), _column(x)
            if _is_zero(affine.shift):
                if op.kind == "add":
                    return [replace(affine, outputs=op.outputs, shift=y)]
                return [
                    make("mul", scale, x=affine.scale, y=y),
                    replace(affine, outputs=op.outputs, scale=scale),
                ]
            shifted = make(op.kind, shift, x=affine.shift, y=y)
            if op.kind == "add":
                return [shifted, replace(affine, outputs=op.outputs, shift=shift)]
            scaled = make("mul", scale, x=affine.scale, y=y)
            return [scaled, shifted, replace(affine, outputs=op.outputs, scale=scale, shift=shift)]
    return None


def activate_channelwise(editor: Editor, op: Op) -> list[Op] | None:
    """An activation of a signal, with the scaling before it, is one pass."""
    if not (found := activation_of(op)) or not _is_signal(x := arg(op, "x")):
        return None
    activation, slope = found[0], constant(found[1])
    if affine := _affine(editor, x):
        return [replace(affine, outputs=op.outputs, activation=activation, slope=slope)]
    _, channels, length = x.shape or ()
    if length is not None and length < (channels or 0):  # likely tokens, whose last axis is contiguous
        return None
    for signal, scale in operands(scaled) if (scaled := editor.fusable_producer(x, "mul")) else ():
        if signal.shape == x.shape and _is_per_channel(scale, x):
            return [Channelwise(op.outputs, x=signal, scale=scale, activation=activation, slope=slope)]
    return [Channelwise(op.outputs, x=x, activation=activation, slope=slope)]


def fuse_snake(editor: Editor, op: Op) -> list[Op] | None:
    """Snake's chain of passes is one activation."""
    for pattern, unit in SNAKES.items() if op.kind == "add" else ():
        if not (found := editor.match(op, pattern)):
            continue
        x, rate, gain = found["x"], found["rate"], found["gain"]
        if op.outputs[0].shape != x.shape:
            return None
        if _is_signal(x) and rate.value is not None and _is_per_channel(rate, x) and _is_per_channel(gain, x):
            slope = (rate.value.astype(np.float64) / (unit * math.pi)).astype(np.float32)
            return [
                Channelwise(op.outputs, x=x, activation=Activation.SNAKE, slope=constant(slope), gain=gain)
            ]
    return None


def merge_channelwise(editor: Editor, op: Op) -> list[Op] | None:
    """An activation after a scale and shift is one pass."""
    if isinstance(op, Channelwise) and op.scale is None and (affine := _affine(editor, op.x)):
        return [replace(op, x=affine.x, centre=affine.centre, scale=affine.scale, shift=affine.shift)]
    return None


def conv_by_tiles(editor: Editor, op: Op) -> list[Op] | None:
    """A 1-D convolution of stride one is a tiling of fewer products, which takes in the pass before it."""
    if op.kind != "conv" or not has_constant_inputs(op, "x") or not _is_signal(x := arg(op, "x")):
        return None
    plain = value(op, "groups", 1) == 1 and per_axis(value(op, "strides"), 1) == (1,)
    if not plain or not any(value(op, "weight").shape[2] in tiling.taps for tiling in TILINGS):
        return None
    conv = TiledConv(op.outputs, x=x, **convolution_of(op))
    if before := editor.fusable_producer_of(x, Channelwise):
        channel_transform: dict[str, Any] = before.inputs
        return [replace(conv, activation=before.activation, **channel_transform)]
    return [conv]


def fuse_tiled_addend(editor: Editor, op: Op) -> list[Op] | None:
    """conv + y is the convolution with y added as it is stored."""
    for x, y in operands(op) if op.kind == "add" else ():
        conv = editor.fusable_producer_of(x, TiledConv)
        if conv and x.shape == y.shape and len(conv.addends) < 2:
            return [replace(conv, outputs=op.outputs, addends=(*conv.addends, y))]
    return None


def add_by_rows(editor: Editor, op: Op) -> list[Op] | None:
    """A sum of two signals is one pass on all cores, which takes in a concatenation in time before it."""
    if op.kind != "add" or not all(_is_signal(var) and var.value is None for var in op.reads()):
        return None
    if arg(op, "x").shape != arg(op, "y").shape or _is_per_channel(arg(op, "x"), arg(op, "x")):
        return None
    for x, y in operands(op):
        joined = editor.fusable_producer(x, "concat")
        if joined and value(joined, "axis") in (2, -1) and not value(joined, "interleave", False):
            return [SignalSum(op.outputs, parts=group(joined, "values"), addend=y)]
    return [SignalSum(op.outputs, parts=(arg(op, "x"),), addend=arg(op, "y"))]


def mean_by_moments(editor: Editor, op: Op) -> list[Op] | None:
    """The mean of a kernel's whole signal is the mean of its channels' means."""
    if (
        op.kind != "reduce_mean"
        or not has_constant_inputs(op, "x")
        or value(op, "keep_dims")
        or "axes" not in op.inputs
    ):
        return None
    if ints(value(op, "axes")) != (1, 2) or not isinstance(
        editor.producer(x := arg(op, "x")), ChannelTransform
    ):
        return None
    moments = Var(op.outputs[0].name)
    return [Moments((moments,), x=x), make("mean_of_means", op.outputs, _mean_of_means, x=moments)]


def _mean_of_means(x: Array) -> Any:
    return x[:1].mean(axis=1)


def overwrite_dead_addend(editor: Editor, op: Op) -> list[Op] | None:
    """A convolution may store its result over an addend whose other readers have run, and kept no view."""
    if not isinstance(op, ChannelTransform | Moments) or (
        isinstance(op, TiledConv) and op.reusable_addend is not None
    ):
        return None
    reads = Counter(op.reads())
    so_far = editor.memo.setdefault("reads", Counter())
    so_far.update(reads)
    for index, var in enumerate(op.addends) if isinstance(op, TiledConv) else ():
        is_last = reads[var] == 1 and so_far[var] == editor.reader_count(var)
        if is_last and isinstance(op, TiledConv) and isinstance(editor.producer(var), OWN_THEIR_RESULTS):
            return [replace(op, reusable_addend=index)]
    return None


def fuse_moments(editor: Editor, op: Op) -> list[Op] | None:
    """The moments of a convolution are gathered as it is stored."""
    if (
        isinstance(op, Moments)
        and isinstance(conv := editor.producer(op.x), TiledConv)
        and len(conv.outputs) == 1
    ):
        editor.add_output(conv, op.outputs[0])
        return []
    return None
