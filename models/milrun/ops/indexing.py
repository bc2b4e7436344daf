"""Slices, gathers and scatters.

An index past the end is always an error. A negative one counts from the end, but not in a gather that
sets `validate_indices`, nor in iOS 17's scatters, which are known by having that argument.
"""

from typing import Any

import numpy as np

from milrun.dtypes import Array
from milrun.ops.registry import Flag, Int, Ints, choose, ints, op

SCATTER_MODES: dict[str, np.ufunc | None] = {
    "update": None,
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "max": np.maximum,
    "min": np.minimum,
}


def _slices(
    begin: Ints,
    end: Ints,
    stride: Ints | None,
    begin_mask: Ints | None,
    end_mask: Ints | None,
    squeeze_mask: Ints | None,
) -> tuple[Any, ...]:
    unset = (None,) * len(begin)
    columns = [unset if each is None else ints(each) for each in (stride, begin_mask, end_mask, squeeze_mask)]
    index: list[Any] = []
    for first, last, step, from_start, to_end, squeezed in zip(ints(begin), ints(end), *columns, strict=True):
        if squeezed:
            index.append(0 if from_start else first)
        else:
            index.append(slice(None if from_start else first, None if to_end else last, step))
    return (*index, ...)


@op
def slice_by_index(
    x: Array,
    begin: Ints,
    end: Ints,
    stride: Ints | None = None,
    begin_mask: Ints | None = None,
    end_mask: Ints | None = None,
    squeeze_mask: Ints | None = None,
) -> Array:
    return np.asarray(x[_slices(begin, end, stride, begin_mask, end_mask, squeeze_mask)])


@op
def slice_update(
    x: Array,
    update: Array,
    begin: Ints,
    end: Ints,
    stride: Ints | None = None,
    begin_mask: Ints | None = None,
    end_mask: Ints | None = None,
    squeeze_mask: Ints | None = None,
) -> Array:
    y = x.copy()
    y[_slices(begin, end, stride, begin_mask, end_mask, squeeze_mask)] = update
    return y


@op
def slice_by_size(x: Array, begin: Ints, size: Ints) -> Array:
    rest = x[tuple(slice(first, None) for first in ints(begin))]
    return rest[tuple(slice(None if count == -1 else count) for count in ints(size))]


def _validated(indices: Array, validate_indices: Flag) -> Array:
    if validate_indices and (indices < 0).any():
        raise IndexError(f"index {indices.min()} is negative")
    return indices


@op
def gather(
    x: Array, indices: Array, axis: Int = 0, batch_dims: Int = 0, validate_indices: Flag = False
) -> Array:
    axis, indices = int(axis) % x.ndim, _validated(indices, validate_indices)
    if batch_dims:
        return np.stack([gather(*pair, axis - 1, batch_dims - 1) for pair in zip(x, indices, strict=True)])
    return np.asarray(x.take(indices, axis))


@op
def gather_along_axis(x: Array, indices: Array, axis: Int = 0, validate_indices: Flag = False) -> Array:
    return np.asarray(x[_along_axis(_validated(indices, validate_indices), axis)])


@op
def gather_nd(x: Array, indices: Array, batch_dims: Int = 0, validate_indices: Flag = False) -> Array:
    batches = np.indices(indices.shape[:-1], sparse=True)[: int(batch_dims)]
    return np.asarray(x[(*batches, *np.moveaxis(_validated(indices, validate_indices), -1, 0))])


def _along_axis(indices: Array, axis: Int) -> tuple[Array, ...]:
    index: list[Array] = list(np.indices(indices.shape, sparse=True))
    index[int(axis)] = indices
    return tuple(index)


def _scatter(data: Array, index: tuple[Any, ...], updates: Array, mode: str) -> Array:
    y = data.copy()
    if combine := choose("mode", mode, SCATTER_MODES):
        combine.at(y, index, updates)
    else:
        y[index] = updates
    return y


@op
def scatter(
    data: Array,
    indices: Array,
    updates: Array,
    axis: Int = 0,
    mode: str = "add",
    validate_indices: Flag | None = None,
) -> Array:
    indices = _validated(indices, validate_indices is not None)
    return _scatter(data, (slice(None),) * (int(axis) % data.ndim) + (indices,), updates, mode)


@op
def scatter_along_axis(
    data: Array,
    indices: Array,
    updates: Array,
    axis: Int = 0,
    mode: str = "add",
    validate_indices: Flag | None = None,
) -> Array:
    return _scatter(data, _along_axis(_validated(indices, validate_indices is not None), axis), updates, mode)


@op
def scatter_nd(
    data: Array, indices: Array, updates: Array, mode: str = "add", validate_indices: Flag | None = None
) -> Array:
    return _scatter(
        data, tuple(np.moveaxis(_validated(indices, validate_indices is not None), -1, 0)), updates, mode
    )
