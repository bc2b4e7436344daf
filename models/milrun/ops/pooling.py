"""Pooling."""

from functools import reduce

import numpy as np

from milrun.dtypes import Array
from milrun.ops.registry import Flag, Ints, ints, op
from milrun.ops.windows import padded, per_axis, resolve_padding, taps, window_counts


def _pool(
    combine: np.ufunc,
    x: Array,
    kernel_sizes: Ints,
    strides: Ints | None,
    pad_type: str,
    pad: Ints | None,
    ceil_mode: Flag,
    padding_value: float = 0,
) -> Array:
    kernel, sizes = ints(kernel_sizes), x.shape[2:]
    strides = per_axis(strides, len(kernel))
    padding = resolve_padding(sizes, kernel, strides, None, pad_type, pad)
    x = padded(x, padding, padding_value)
    if ceil_mode:  # a last window may hang over the end, unless it would start in the padding
        overhang = []
        for size, (before, after), width, stride in zip(sizes, padding, kernel, strides, strict=True):
            extra = (width - size - before - after) % stride
            overhang.append((0, 0 if before + after and after + extra >= width else extra))
        x = padded(x, overhang, min(padding_value, 0))
    counts = window_counts(x.shape[2:], kernel, strides)
    return np.asarray(
        reduce(combine, (x[touched] for _, touched in taps(kernel, strides, (1,) * len(kernel), counts)))
    )


@op
def max_pool(
    x: Array,
    kernel_sizes: Ints,
    strides: Ints | None = None,
    pad_type: str = "valid",
    pad: Ints | None = None,
    ceil_mode: Flag = False,
) -> Array:
    return _pool(np.maximum, x, kernel_sizes, strides, pad_type, pad, ceil_mode, -np.inf)


@op
def avg_pool(
    x: Array,
    kernel_sizes: Ints,
    strides: Ints | None = None,
    pad_type: str = "valid",
    pad: Ints | None = None,
    exclude_padding_from_average: Flag = False,
    ceil_mode: Flag = False,
) -> Array:
    geometry = kernel_sizes, strides, pad_type, pad, ceil_mode
    counts = _pool(np.add, np.ones_like(x[:1, :1]), *geometry, 0 if exclude_padding_from_average else 1)
    return np.divide(_pool(np.add, x, *geometry), counts)


@op
def l2_pool(
    x: Array,
    kernel_sizes: Ints,
    strides: Ints | None = None,
    pad_type: str = "valid",
    pad: Ints | None = None,
    ceil_mode: Flag = False,
) -> Array:
    return np.sqrt(_pool(np.add, np.square(x), kernel_sizes, strides, pad_type, pad, ceil_mode))
