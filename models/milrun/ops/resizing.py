"""Resizing along whole axes."""

import numpy as np

from milrun.dtypes import Array
from milrun.ops.registry import Flag, Int, Ints, Real, choose, ints, op


def sample_points(mode: str, start: float, end: float, count: int) -> Array:
    """Where `count` samples fall between the pixel centres `start` and `end`, for a `sampling_mode`."""
    steps, length = np.arange(count), end - start
    direction = -1 if length < 0 else 1
    spacing = (length + direction) / count
    aligned = steps * length / max(count - 1, 1)
    offsets = {
        "default": steps * spacing,
        "strict_align_corners": aligned,
        "align_corners": aligned if count > 1 else aligned + length / 2,
        "offset_corners": (steps + 0.5) * direction * max(1, abs(length)) / count,
        "unalign_corners": (steps + 0.5) * spacing - direction / 2,
    }
    return np.asarray(start + choose("sampling_mode", mode, offsets))


def interpolate(x: Array, axis: int, points: Array) -> Array:
    """Read `x` between its elements along a negative `axis`; past the ends it keeps the end's value."""
    last = x.shape[axis] - 1
    points = np.clip(points, 0, last)
    low = points.astype(np.intp)
    share = (points - low).astype(np.float32).reshape((-1,) + (1,) * (-1 - axis))
    mixed = x.take(low, axis) * (1 - share) + x.take(np.minimum(low + 1, last), axis) * share
    return np.asarray(mixed, x.dtype)


def _linear(x: Array, sizes: Ints, mode: str) -> Array:
    for axis, size in enumerate(ints(sizes), -len(sizes)):
        if size != x.shape[axis] or mode.lower() == "offset_corners":
            x = interpolate(x, axis, sample_points(mode, 0, x.shape[axis] - 1, size))
    return x


def _nearest(x: Array, sizes: Ints, mode: str = "default", centred: bool = True) -> Array:
    """The resize ops look up each output pixel's centre; upsampling looks up its corner, as PyTorch does."""
    choose("nearest-neighbour sampling_mode", mode, {"default": None})
    for axis, size in enumerate(ints(sizes), -len(sizes)):
        if size != x.shape[axis]:
            x = x.take((2 * np.arange(size) + centred) * x.shape[axis] // (2 * size), axis)
    return x


def _scaled(x: Array, height: Real, width: Real) -> Array:
    return (np.array(x.shape[-2:], np.float32) * np.array([height, width], np.float32)).astype(int)


@op
def resize(
    x: Array,
    shape: Ints,
    resized_dims: Int,
    interpolation_mode: str = "LINEAR",
    sampling_mode: str = "DEFAULT",
) -> Array:
    sizes = [ints(shape)[axis] or x.shape[axis] for axis in range(-int(resized_dims), 0)]
    method = choose(
        "interpolation_mode", interpolation_mode, {"linear": _linear, "nearest_neighbor": _nearest}
    )
    return method(x, sizes, sampling_mode)


@op
def resize_nearest_neighbor(x: Array, target_size_height: Int, target_size_width: Int) -> Array:
    return _nearest(x, (int(target_size_height), int(target_size_width)))


@op
def resize_bilinear(
    x: Array, target_size_height: Int = 1, target_size_width: Int = 1, sampling_mode: str = "DEFAULT"
) -> Array:
    return _linear(x, (int(target_size_height), int(target_size_width)), sampling_mode)


@op
def upsample_nearest_neighbor(x: Array, scale_factor_height: Real = 1, scale_factor_width: Real = 1) -> Array:
    return _nearest(x, _scaled(x, scale_factor_height, scale_factor_width), centred=False)


@op
def upsample_bilinear(
    x: Array,
    scale_factor_height: Real = 1,
    scale_factor_width: Real = 1,
    align_corners: Flag = True,
    half_pixel_centers: Flag | None = None,
) -> Array:
    centred = half_pixel_centers is None or half_pixel_centers
    mode = "strict_align_corners" if align_corners else "unalign_corners" if centred else "default"
    return _linear(x, _scaled(x, scale_factor_height, scale_factor_width), mode)
