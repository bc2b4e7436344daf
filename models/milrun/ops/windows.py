"""The geometry that convolution and pooling share."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from milrun.dtypes import Array
from milrun.errors import InputError, ModelError
from milrun.ops.registry import Ints, Real, ints

Padding = tuple[tuple[int, int], ...]


def per_axis(values: Ints | None, rank: int) -> tuple[int, ...]:
    """Strides or dilations, which default to ones."""
    return (1,) * rank if values is None else ints(values)


def spans(kernel: Sequence[int], dilations: Sequence[int]) -> list[int]:
    """How far a dilated kernel reaches along each axis."""
    return [(size - 1) * dilation + 1 for size, dilation in zip(kernel, dilations, strict=True)]


def resolve_padding(
    sizes: Sequence[int],
    kernel: Sequence[int],
    strides: Ints | None = None,
    dilations: Ints | None = None,
    pad_type: str = "valid",
    pad: Ints | None = None,
) -> Padding:
    """(before, after) for each spatial axis of a conv or pool. `sizes` matter only to a strided 'same'."""
    rank, pad_type = len(kernel), pad_type.lower()
    if pad_type == "custom" and pad is not None:
        return tuple(zip(ints(pad)[::2], ints(pad)[1::2], strict=True))
    if pad_type in ("valid", "custom"):
        return ((0, 0),) * rank
    if pad_type not in ("same", "same_lower"):
        raise ModelError(f"pad_type '{pad_type}' is not supported")
    axes = zip(sizes, spans(kernel, per_axis(dilations, rank)), per_axis(strides, rank), strict=True)
    totals = [max(0, span - 1 - (size - 1) % stride) for size, span, stride in axes]
    halves = tuple((total // 2, total - total // 2) for total in totals)
    return halves if pad_type == "same" else tuple((more, less) for less, more in halves)


def padded(x: Array, widths: Sequence[Sequence[int]], value: Real = 0) -> Array:
    """Pad the last axes with a constant. Unlike `np.pad`, this keeps a channels-last layout."""
    if not np.any(widths):
        return x
    if np.min(widths) < 0:
        raise ModelError(f"the padding {widths} is negative")
    axes = list(zip(x.shape, [(0, 0)] * (x.ndim - len(widths)) + list(widths), strict=True))
    y = np.full_like(x, value, shape=[before + size + after for size, (before, after) in axes])
    y[tuple(slice(before, before + size) for size, (before, _) in axes)] = x
    return y


def window_counts(sizes: Sequence[int], reach: Sequence[int], strides: Sequence[int]) -> list[int]:
    counts = [(size - span) // stride + 1 for size, span, stride in zip(sizes, reach, strides, strict=True)]
    if min(counts) < 1:
        raise InputError(f"a window of {list(reach)} is larger than the padded input, {list(sizes)}")
    return counts


def taps(
    kernel: Sequence[int], strides: Sequence[int], dilations: Sequence[int], counts: Sequence[int]
) -> Iterator[tuple[tuple[Any, ...], tuple[Any, ...]]]:
    """For each kernel position: its index in the kernel, and the index of all that it touches."""
    for tap in np.ndindex(*kernel):
        axes = zip(tap, dilations, strides, counts, strict=True)
        yield (..., *tap), (..., *(slice(at * d, at * d + (n - 1) * s + 1, s) for at, d, s, n in axes))
