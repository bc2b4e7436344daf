"""Compressed weights and activations: palettes, quantisation and sparsity."""

import math

import numpy as np

from milrun.bits import unpack_bits
from milrun.dtypes import COMPUTED, Array
from milrun.ops.elementwise import cast
from milrun.ops.registry import Int, Ints, choose, ints, op, per_channel


def _along(values: Array, rank: int, axis: Int | None) -> Array:
    return per_channel(values, rank, int(axis)) if values.ndim and axis is not None else values


def _blocks(x: Array, counts: tuple[int, ...]) -> Array:
    """Split each axis in two: which of its `counts` blocks, and where in that block."""
    return x.reshape([n for size, count in zip(x.shape, counts, strict=True) for n in (count, size // count)])


def _dense(mask: Array, values: Array) -> Array:
    dense = np.zeros(mask.shape, values.dtype)
    dense[mask != 0] = values
    return dense


@op
def quantize(
    input: Array, scale: Array, output_dtype: str, zero_point: Array | None = None, axis: Int | None = None
) -> Array:
    dtype = choose("output_dtype", output_dtype, COMPUTED)
    steps = np.round(input / _along(scale, input.ndim, axis))
    if zero_point is not None:
        steps = steps + _along(zero_point, input.ndim, axis)
    limits = np.iinfo(dtype.name)
    return np.asarray(np.clip(steps, limits.min, limits.max), dtype)


@op
def dequantize(input: Array, scale: Array, zero_point: Array | None = None, axis: Int | None = None) -> Array:
    steps = input.astype(np.float32)
    if zero_point is not None:
        steps -= _along(zero_point, input.ndim, axis)
    steps *= _along(scale, input.ndim, axis)
    return steps


@op
def constexpr_affine_dequantize(quantized_data: Array, zero_point: Array, scale: Array, axis: Int) -> Array:
    return dequantize(quantized_data, scale, zero_point, axis)


@op
def constexpr_blockwise_shift_scale(data: Array, scale: Array, offset: Array | None = None) -> Array:
    steps = _blocks(data.astype(np.float32), scale.shape)
    if offset is not None:
        steps -= _blocks(offset, scale.shape)
    steps *= _blocks(scale, scale.shape)
    return steps.reshape(data.shape)


@op
def constexpr_cast(source_val: Array, output_dtype: str) -> Array:
    return cast(source_val, output_dtype)


@op
def constexpr_lut_to_dense(
    indices: Array, lut: Array, shape: Ints | None = None, vector_axis: Int | None = None
) -> Array:
    """iOS 16 packs the indices of one table, and gives `shape`. iOS 18 has a table of vectors per block."""
    if shape is not None:
        sizes = ints(shape)
        return lut[unpack_bits(indices, lut.size.bit_length() - 1, math.prod(sizes))].reshape(sizes)
    counts = lut.shape[:-2]
    tables = _blocks(np.arange(math.prod(counts)).reshape(counts), counts)
    vectors = lut.reshape(-1, *lut.shape[-2:])[tables, _blocks(indices, counts)].reshape(*indices.shape, -1)
    axis = 0 if vector_axis is None else int(vector_axis) % indices.ndim
    return np.moveaxis(vectors, -1, axis + 1).reshape(*indices.shape[:axis], -1, *indices.shape[axis + 1 :])


@op
def constexpr_sparse_to_dense(nonzero_data: Array, mask: Array, shape: Ints | None = None) -> Array:
    """iOS 16 packs the mask, and gives `shape`."""
    if shape is not None:
        mask = unpack_bits(mask, 1, math.prod(ints(shape))).reshape(ints(shape))
    return _dense(mask, nonzero_data)


@op
def constexpr_lut_to_sparse(
    indices_mask: Array, indices_nonzero_data: Array, lut: Array, vector_axis: Int | None = None
) -> tuple[Array, Array]:
    dense = constexpr_lut_to_dense(_dense(indices_mask, indices_nonzero_data), lut, vector_axis=vector_axis)
    mask = indices_mask.repeat(lut.shape[-1], 0 if vector_axis is None else int(vector_axis))
    return mask, dense[mask != 0]


@op
def constexpr_sparse_blockwise_shift_scale(
    data_mask: Array, nonzero_data: Array, scale: Array, offset: Array | None = None
) -> tuple[Array, Array]:
    dense = constexpr_blockwise_shift_scale(_dense(data_mask, nonzero_data), scale, offset)
    return data_mask, dense[data_mask != 0]
