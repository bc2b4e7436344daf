"""Reductions, running sums and ordering."""

from collections.abc import Callable

import numpy as np

from milrun.dtypes import COMPUTED, Array
from milrun.ops.registry import OPS, Flag, Int, Ints, choose, ints, op

Axes = tuple[int, ...] | None


def _sum(x: Array, axes: Axes) -> Array:
    return np.asarray(x.sum(axes, np.float64, keepdims=True))


def _log_sum_exp(x: Array, axes: Axes) -> Array:
    peak = np.nan_to_num(x.max(axes, keepdims=True), posinf=0, neginf=0)
    return np.asarray(np.add(peak, np.log(_sum(np.exp(x - peak), axes))))


def _reduction(reduce: Callable[[Array, Axes], Array]) -> Callable[..., Array]:
    def run(x: Array, axes: Ints | None = None, keep_dims: Flag = False) -> Array:
        over = None if axes is None else ints(axes)
        y = np.asarray(reduce(x, over)).astype(x.dtype, copy=False)
        return y if keep_dims else y.squeeze(over)

    return run


OPS.update(
    reduce_sum=_reduction(_sum),
    reduce_sum_square=_reduction(lambda x, axes: _sum(np.square(x), axes)),
    reduce_l1_norm=_reduction(lambda x, axes: _sum(np.abs(x), axes)),
    reduce_l2_norm=_reduction(lambda x, axes: np.sqrt(_sum(np.square(x), axes))),
    reduce_log_sum=_reduction(lambda x, axes: np.log(_sum(x, axes))),
    reduce_log_sum_exp=_reduction(_log_sum_exp),
    reduce_mean=_reduction(lambda x, axes: x.mean(axes, np.float64, keepdims=True)),
    reduce_prod=_reduction(lambda x, axes: x.prod(axes, keepdims=True)),
    reduce_max=_reduction(lambda x, axes: x.max(axes, keepdims=True)),
    reduce_min=_reduction(lambda x, axes: x.min(axes, keepdims=True)),
)


@op
def reduce_argmax(x: Array, axis: Int = -1, keep_dims: Flag = False, output_dtype: str = "int32") -> Array:
    found = x.argmax(int(axis), keepdims=bool(keep_dims))
    return np.asarray(found, choose("output_dtype", output_dtype, COMPUTED))


@op
def reduce_argmin(x: Array, axis: Int = -1, keep_dims: Flag = False, output_dtype: str = "int32") -> Array:
    found = x.argmin(int(axis), keepdims=bool(keep_dims))
    return np.asarray(found, choose("output_dtype", output_dtype, COMPUTED))


@op
def cumsum(x: Array, axis: Int = 0, exclusive: Flag = False, reverse: Flag = False) -> Array:
    axis = int(axis)
    sums = np.cumsum(np.flip(x, axis) if reverse else x, axis, x.dtype)
    if exclusive:
        sums = np.roll(sums, 1, axis)
        sums.swapaxes(0, axis)[:1] = 0
    return np.flip(sums, axis) if reverse else sums


@op
def argsort(x: Array, axis: Int = -1, ascending: Flag = False) -> Array:
    descending = np.negative if x.dtype.kind == "f" else np.invert  # negation would wrap some integers
    return np.argsort(x if ascending else descending(x), int(axis), kind="stable").astype(np.int32)


@op
def topk(
    x: Array,
    k: Int = 1,
    axis: Int = -1,
    ascending: Flag = False,
    sort: Flag = True,
    return_indices: Flag = True,
    output_indices_dtype: str = "int32",
) -> Array | tuple[Array, Array]:
    indices = argsort(x, axis, ascending).take(np.arange(int(k)), int(axis))
    values = np.take_along_axis(x, indices, int(axis))
    dtype = choose("output_indices_dtype", output_indices_dtype, COMPUTED)
    return (values, indices.astype(dtype)) if return_indices else values
