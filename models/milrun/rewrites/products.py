"""Linear layers and convolutions, and the steps that can join them."""

import math
from collections import defaultdict
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from milrun.graph import Op, Var
from milrun.kernels import fixed_point, functions
from milrun.kernels.layers import interleave_phases
from milrun.ops.registry import ints
from milrun.ops.windows import per_axis, resolve_padding
from milrun.rewrites.constants import views
from milrun.rewrites.editor import (
    Editor,
    arg,
    constant,
    extend,
    fixed,
    group,
    is_float,
    is_static,
    make,
    operands,
    value,
)

FEWEST_FIXED = 64
GELUS = {"exact": functions.GELU, "tanh_approximation": functions.GELU_TANH}


def activation_of(op: Op) -> dict[str, Any] | None:
    """A kernel's inputs for `op`, if it is an activation that kernels know."""
    if op.kind == "relu":
        return {"activation": functions.RELU}
    if op.kind == "leaky_relu" and fixed(op, "x"):
        return {"activation": functions.LEAKY_RELU, "slope": value(op, "alpha", 0.01)}
    if op.kind == "gelu" and fixed(op, "x") and (mode := value(op, "mode", "exact").lower()) in GELUS:
        return {"activation": GELUS[mode]}
    return None


def is_row_norm(op: Op) -> bool:
    """Whether `op` is a layer norm over the last axis alone."""
    if op.kind != "layer_norm" or not fixed(op, "x") or "axes" not in op.inputs:
        return False
    shape = arg(op, "x").shape
    return bool(shape and shape[-1] and ints(value(op, "axes")) in ((-1,), (len(shape) - 1,)))


def matmul_as_linear(editor: Editor, op: Op) -> list[Op] | None:
    """x @ W for a constant matrix W is a linear layer."""
    if op.kind != "matmul" or not fixed(op, "x") or value(op, "transpose_x") or value(op, "y").ndim != 2:
        return None
    if not value(op, "y").size:
        return None
    weight = arg(op, "y") if value(op, "transpose_y") else value(op, "y").T
    return [make("linear", op.outputs, x=arg(op, "x"), weight=weight)]


def linear_as_dense(editor: Editor, op: Op) -> list[Op] | None:
    """A linear layer with constant weights is a dense product."""
    if (
        op.kind != "linear"
        or not fixed(op, "x")
        or not is_float(arg(op, "x"))
        or not value(op, "weight").size
    ):
        return None
    bias = group(op, "bias") or (constant(np.zeros(len(value(op, "weight")), np.float32)),)
    return [make("dense", op.outputs, x=arg(op, "x"), weights=group(op, "weight"), biases=bias)]


def merge_siblings(editor: Editor, op: Op) -> list[Op] | None:
    """Products of one input that go on to be reshaped, such as Q, K and V, are slices of one product."""
    if not editor.memo:
        families = editor.memo["families"] = defaultdict(list)
        for each in editor.block.ops:
            if each.kind == "reshape" and (dense := editor.only_for(arg(each, "x"), "dense")):
                families[arg(dense, "x")].append(dense)
    if op.kind != "dense" or op not in (family := editor.memo["families"][arg(op, "x")]) or len(family) < 2:
        return None
    x, ops = arg(op, "x"), []
    if x not in editor.memo:
        weights, biases = (tuple(group(each, name)[0] for each in family) for name in ("weights", "biases"))
        bounds = list(accumulate((len(weight.value) for weight in weights), initial=0))
        merged = Var(op.outputs[0].name, shape=(*(x.shape or ())[:-1], bounds[-1]))
        editor.memo[x] = merged, dict(zip(family, pairwise(bounds), strict=True))
        ops.append(make("dense", merged, x=x, weights=weights, biases=biases))
    merged, columns = editor.memo[x]
    return [*ops, make("views", op.outputs, views, x=merged, parts=[(..., slice(*columns[op]))])]


def conv_as_dense(editor: Editor, op: Op) -> list[Op] | None:
    """An ungrouped convolution is a dense product over its windows."""
    if op.kind != "conv" or not fixed(op, "x") or value(op, "groups", 1) != 1 or not is_float(arg(op, "x")):
        return None
    return [make("dense_conv", op.outputs, **op.inputs)]


def conv_transpose_by_phases(editor: Editor, op: Op) -> list[Op] | None:
    """A 1-D transposed convolution is a convolution for each phase of its stride, interleaved."""
    if op.kind != "conv_transpose" or not fixed(op, "x") or value(op, "weight").ndim != 3:
        return None
    weight, pad_type = value(op, "weight"), value(op, "pad_type", "valid").lower()
    (channels, outputs, kernel), (stride,) = weight.shape, per_axis(value(op, "strides"), 1)
    plain = value(op, "groups", 1) == 1 and per_axis(value(op, "dilations"), 1) == (1,)
    if not plain or kernel % stride or pad_type not in ("valid", "custom") or "output_shape" in op.inputs:
        return None
    taps, bias = kernel // stride, value(op, "bias")
    ((begin, end),) = resolve_padding((1,), (kernel,), pad_type=pad_type, pad=value(op, "pad"))
    by_phase = weight.reshape(channels, outputs, taps, stride)[:, :, ::-1].transpose(3, 1, 0, 2)
    phases = Var(op.outputs[0].name, shape=(None, stride * outputs, None))
    return [
        make(
            "conv",
            phases,
            x=arg(op, "x"),
            weight=by_phase.reshape(-1, channels, taps),
            bias=None if bias is None else np.tile(bias, stride),
            pad_type="custom",
            pad=np.full(2, taps - 1),
        ),
        make(
            "interleave_phases", op.outputs, interleave_phases, x=phases, stride=stride, begin=begin, end=end
        ),
    ]


def fuse_addend(editor: Editor, op: Op) -> list[Op] | None:
    """product + y is the product with y added as it is stored."""
    for x, y in operands(op) if op.kind == "add" else ():
        product = editor.only_for(x, "dense", "dense_conv")
        if product and x.shape == y.shape and not {"addend", "activation"} & product.inputs.keys():
            channels = (x.shape or (None,))[-1 if product.kind == "dense" else 1]
            return extend(product, op, addend=y) if channels else None
    return None


def fuse_activation(editor: Editor, op: Op) -> list[Op] | None:
    """activation(product) is the product, activated as it is stored."""
    if (inputs := activation_of(op)) and (product := editor.only_for(arg(op, "x"), "dense", "dense_conv")):
        return None if "activation" in product.inputs else extend(product, op, **inputs)
    return None


def fuse_norm(editor: Editor, op: Op) -> list[Op] | None:
    """dense(layer_norm(x)) is a product that normalises each row as it reads it."""
    if (
        op.kind != "dense"
        or "epsilon" in op.inputs
        or not (norm := editor.only_for(arg(op, "x"), "layer_norm"))
    ):
        return None
    depth, source = group(op, "weights")[0].value.shape[1], value(op, "source")
    if (
        not is_row_norm(norm)
        or (arg(norm, "x").shape or ())[-1] != depth
        or (source is not None and source.shape[1] > 1)
    ):
        return None
    return extend(op, op, **{"epsilon": 1e-5, **norm.inputs, "axes": None})


def in_fixed_point(editor: Editor, op: Op) -> list[Op] | None:
    """A large product is, but for rounding, a product of 16-bit integers."""
    if op.kind != "dense" or "fixed_point" in op.inputs or not fixed_point.IS_FASTER:
        return None
    weight, shape = group(op, "weights")[0], op.outputs[0].shape
    columns, depth = weight.value.shape
    large = min(columns, depth) >= FEWEST_FIXED and not (is_static(shape) and math.prod(shape[:-1]) == 1)
    if not large or depth % 2 or depth > fixed_point.MOST_DEPTH:
        return None
    return extend(op, op, fixed_point=True)
