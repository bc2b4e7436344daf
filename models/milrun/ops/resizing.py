"""Resizing of the last two axes."""

import numpy as np

from milrun.dtypes import Array
from milrun.ops.registry import Flag, Int, Real, op


def _scaled(size: int, factor: Real) -> int:
    return int(np.float32(factor) * np.float32(size))


def _nearest(x: Array, axis: int, size: int) -> Array:
    return x if size == x.shape[axis] else x.take(np.arange(size) * x.shape[axis] // size, axis)


def _interpolate(x: Array, axis: int, positions: Array) -> Array:
    """Read `x` between its elements along a negative `axis`; past the ends it keeps the end's value."""
    last = x.shape[axis] - 1
    positions = np.clip(positions, 0, last)
    low = positions.astype(np.intp)
    share = (positions - low).astype(x.dtype).reshape((-1,) + (1,) * (-1 - axis))
    return np.add(x.take(low, axis) * (1 - share), x.take(np.minimum(low + 1, last), axis) * share)


@op
def resize_nearest_neighbor(x: Array, target_size_height: Int, target_size_width: Int) -> Array:
    return _nearest(_nearest(x, -2, int(target_size_height)), -1, int(target_size_width))


@op
def upsample_nearest_neighbor(x: Array, scale_factor_height: Real = 1, scale_factor_width: Real = 1) -> Array:
    height, width = _scaled(x.shape[-2], scale_factor_height), _scaled(x.shape[-1], scale_factor_width)
    return resize_nearest_neighbor(x, height, width)


@op
def upsample_bilinear(
    x: Array,
    scale_factor_height: Real = 1,
    scale_factor_width: Real = 1,
    align_corners: Flag = True,
    half_pixel_centers: Flag | None = None,
) -> Array:
    for axis, factor in ((-2, scale_factor_height), (-1, scale_factor_width)):
        old, new = x.shape[axis], _scaled(x.shape[axis], factor)
        if align_corners:
            positions = np.linspace(0, old - 1, new)
        elif half_pixel_centers is None or half_pixel_centers:
            positions = (np.arange(new) + 0.5) * old / new - 0.5
        else:
            positions = np.arange(new) * old / new
        x = _interpolate(x, axis, positions)
    return x
