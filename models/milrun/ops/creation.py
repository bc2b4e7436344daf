"""Tensors made from shapes, ranges and indices."""

import numpy as np

from milrun.dtypes import Array
from milrun.ops.registry import Int, Ints, Real, ints, op

ZERO = np.zeros((), np.float32)


@op
def shape(x: Array) -> Array:
    return np.array(x.shape, np.int32)


@op
def fill(shape: Ints, value: Array = ZERO) -> Array:
    return np.full(ints(shape), value)


@op
def fill_like(ref_tensor: Array, value: Array = ZERO) -> Array:
    return np.full(ref_tensor.shape, value)


@op
def range_1d(end: Array, start: Array, step: Array) -> Array:
    return np.arange(start.item(), end.item(), step.item()).astype(start.dtype)


@op
def one_hot(
    indices: Array,
    one_hot_vector_size: Int,
    axis: Int = -1,
    on_value: Real | None = None,
    off_value: Real | None = None,
) -> Array:
    hot = np.moveaxis(indices[..., None] == np.arange(int(one_hot_vector_size)), -1, int(axis))
    if on_value is None and off_value is None:
        return np.asarray(hot.astype(np.int32))
    return np.where(hot, 1 if on_value is None else on_value, 0 if off_value is None else off_value)


@op
def band_part(x: Array, lower: Int = -1, upper: Int = -1) -> Array:
    below = np.arange(x.shape[-2])[:, None] - np.arange(x.shape[-1])
    kept = ((lower < 0) | (below <= lower)) & ((upper < 0) | (-below <= upper))
    return np.where(kept, x, np.zeros((), x.dtype))


@op
def non_zero(x: Array) -> Array:
    return np.argwhere(x).astype(np.int32)
