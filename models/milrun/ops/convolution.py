"""Convolution, as one matrix product for each position of the kernel."""

import numpy as np

from milrun.dtypes import Array
from milrun.ops.registry import Int, Ints, ints, op, per_channel
from milrun.ops.windows import padded, per_axis, resolve_padding, spans, taps, window_counts


def _mix(weight: Array, x: Array) -> Array:
    """[groups, out, in] times [batch, groups * in, ...] gives [batch, groups * out, ...]."""
    groups, outputs, inputs = weight.shape
    if x.shape[1] != groups * inputs:
        raise ValueError(f"expected {groups * inputs} channels, not {x.shape[1]}")
    columns = x.reshape(len(x), groups, inputs, -1)
    mixed = weight * columns if inputs == 1 else weight.copy() @ columns  # BLAS needs a unit stride
    return mixed.reshape(len(x), groups * outputs, *x.shape[2:])


@op
def conv(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    strides: Ints | None = None,
    pad_type: str = "valid",
    pad: Ints | None = None,
    dilations: Ints | None = None,
    groups: Int = 1,
) -> Array:
    kernel = weight.shape[2:]
    strides, dilations = per_axis(strides, len(kernel)), per_axis(dilations, len(kernel))
    x = padded(x, resolve_padding(x.shape[2:], kernel, strides, dilations, pad_type, pad))
    counts = window_counts(x.shape[2:], spans(kernel, dilations), strides)
    grouped = weight.reshape(int(groups), -1, *weight.shape[1:])
    y = np.zeros((len(x), len(weight), *counts), x.dtype)
    for tap, touched in taps(kernel, strides, dilations, counts):
        y += _mix(grouped[tap], x[touched])
    if bias is not None:
        y += per_channel(bias, y.ndim)
    return y


@op
def conv_transpose(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    pad: Ints | None = None,
    output_shape: Ints | None = None,
    pad_type: str = "valid",
    strides: Ints | None = None,
    dilations: Ints | None = None,
    groups: Int = 1,
) -> Array:
    kernel, sizes = weight.shape[2:], x.shape[2:]
    strides, dilations = per_axis(strides, len(kernel)), per_axis(dilations, len(kernel))
    full = (np.array(sizes) - 1) * strides + spans(kernel, dilations)
    wanted = np.multiply(sizes, strides) if output_shape is None else np.array(ints(output_shape)[2:])
    before, after = np.transpose(resolve_padding(ints(wanted), kernel, strides, dilations, pad_type, pad))
    if output_shape is None and not pad_type.lower().startswith("same"):
        wanted = full - before - after
    grouped = weight.reshape(int(groups), -1, *weight.shape[1:]).swapaxes(1, 2)
    y = np.zeros((len(x), int(groups) * weight.shape[1], *np.maximum(full, before + wanted)), x.dtype)
    for tap, touched in taps(kernel, strides, dilations, sizes):
        y[touched] += _mix(grouped[tap], x)
    y = y[:, :, *map(slice, before, before + wanted)]
    return y if bias is None else y + per_channel(bias, y.ndim)
