"""Ops that move elements without changing them: reshaping, joining, padding and rearranging."""

import math

import numpy as np

from milrun.dtypes import Array
from milrun.ops.registry import Flag, Int, Ints, Real, choose, ints, op
from milrun.ops.windows import padded


@op
def reshape(x: Array, shape: Ints) -> Array:
    sizes = ints(shape)
    if 0 in sizes and x.size:  # a zero copies the size of the axis as far from the end, or 1 if there is none
        aligned = ((1,) * len(sizes) + x.shape)[-len(sizes) :]
        sizes = tuple(size or old for size, old in zip(sizes, aligned, strict=True))
    return x.reshape(sizes)


@op
def reshape_like(
    x: Array,
    ref_tensors: tuple[Array, ...],
    begins: tuple[Int, ...],
    ends: tuple[Int, ...],
    end_masks: tuple[Flag, ...],
) -> Array:
    parts = zip(ref_tensors, begins, ends, end_masks, strict=True)
    return x.reshape(
        [size for ref, begin, end, mask in parts for size in ref.shape[begin : None if mask else end]]
    )


@op
def flatten2d(x: Array, axis: Int = 1) -> Array:
    return x.reshape(math.prod(x.shape[: int(axis)]), math.prod(x.shape[int(axis) :]))


@op
def expand_dims(x: Array, axes: Ints) -> Array:
    return np.expand_dims(x, ints(axes))


@op
def squeeze(x: Array, axes: Ints | None = None) -> Array:
    return x.squeeze(None if axes is None else tuple(axis for axis in ints(axes) if x.shape[axis] == 1))


@op
def transpose(x: Array, perm: Ints) -> Array:
    return x.transpose(ints(perm))


@op
def concat(values: tuple[Array, ...], axis: Int, interleave: Flag = False) -> Array:
    if not interleave:
        return np.concatenate([value if value.ndim else value[None] for value in values], int(axis))
    shape = values[0].shape
    axis = int(axis) % len(shape)
    return np.stack(values, axis + 1).reshape(*shape[:axis], -1, *shape[axis + 1 :])


@op
def stack(values: tuple[Array, ...], axis: Int) -> Array:
    return np.stack(values, int(axis))


@op
def split(
    x: Array, axis: Int, num_splits: Int | None = None, split_sizes: Ints | None = None
) -> tuple[Array, ...]:
    if split_sizes is None:
        return tuple(np.split(x, int(num_splits or 0), int(axis)))
    if sum(ints(split_sizes)) != x.shape[int(axis)]:
        raise ValueError(f"the parts {list(ints(split_sizes))} do not add up to the size of axis {axis}")
    return tuple(np.split(x, np.cumsum(split_sizes)[:-1], int(axis)))


@op
def tile(x: Array, reps: Ints) -> Array:
    return np.tile(x, ints(reps))


@op
def pad(x: Array, pad: Ints, mode: str = "constant", constant_val: Real = 0.0) -> Array:
    pairs = np.reshape(pad, (-1, 2)).tolist()
    widths = [(0, 0)] * (x.ndim - len(pairs)) + pairs
    modes = {
        "constant": lambda: padded(x, widths, constant_val),
        "reflect": lambda: np.pad(x, widths, "reflect"),
        "replicate": lambda: np.pad(x, widths, "edge"),
    }
    return choose("mode", mode, modes)()


@op
def reverse(x: Array, axes: Ints | None = None) -> Array:
    return np.flip(x, None if axes is None else ints(axes))


@op
def reverse_sequence(x: Array, lengths: Ints, seq_axis: Int = 0, batch_axis: Int = 0) -> Array:
    y = x.copy()
    for row, length in zip(
        np.moveaxis(y, (int(batch_axis), int(seq_axis)), (0, 1)), ints(lengths), strict=True
    ):
        row[:length] = row[:length][::-1]
    return y


@op
def sliding_windows(x: Array, axis: Int, size: Int, stride: Int = 1) -> Array:
    axis = int(axis) % x.ndim
    windows = np.moveaxis(np.lib.stride_tricks.sliding_window_view(x, int(size), axis), -1, axis + 1)
    return windows[(slice(None),) * axis + (slice(None, None, int(stride)),)]


@op
def depth_to_space(x: Array, block_size: Int) -> Array:
    (n, _, h, w), b = x.shape, int(block_size)
    return x.reshape(n, b, b, -1, h, w).transpose(0, 3, 4, 1, 5, 2).reshape(n, -1, h * b, w * b)


@op
def space_to_depth(x: Array, block_size: Int) -> Array:
    (n, c, h, w), b = x.shape, int(block_size)
    return x.reshape(n, c, h // b, b, w // b, b).transpose(0, 3, 5, 1, 2, 4).reshape(n, -1, h // b, w // b)


@op
def pixel_shuffle(x: Array, upscale_factor: Int) -> Array:
    (n, _, h, w), b = x.shape, int(upscale_factor)
    return x.reshape(n, -1, b, b, h, w).transpose(0, 1, 4, 2, 5, 3).reshape(n, -1, h * b, w * b)


@op
def pixel_unshuffle(x: Array, downscale_factor: Int) -> Array:
    (n, c, h, w), b = x.shape, int(downscale_factor)
    return x.reshape(n, c, h // b, b, w // b, b).transpose(0, 1, 3, 5, 2, 4).reshape(n, -1, h // b, w // b)


@op
def space_to_batch(x: Array, block_shape: Ints, paddings: Ints) -> Array:
    x = pad(x, paddings)
    (n, c, h, w), (bh, bw) = x.shape, ints(block_shape)
    blocks = x.reshape(n, c, h // bh, bh, w // bw, bw).transpose(3, 5, 0, 1, 2, 4)
    return blocks.reshape(-1, c, h // bh, w // bw)


@op
def batch_to_space(x: Array, block_shape: Ints, crops: Ints) -> Array:
    (_, c, h, w), (bh, bw) = x.shape, ints(block_shape)
    y = x.reshape(bh, bw, -1, c, h, w).transpose(2, 3, 4, 0, 5, 1).reshape(-1, c, h * bh, w * bw)
    return crop(y, ints(crops)[:2], ints(crops)[2:])


@op
def crop(x: Array, crop_height: Ints, crop_width: Ints) -> Array:
    (top, bottom), (left, right) = ints(crop_height), ints(crop_width)
    return x[..., top : x.shape[-2] - bottom, left : x.shape[-1] - right]
