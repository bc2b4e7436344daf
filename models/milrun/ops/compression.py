"""Compressed weights: palettes, quantisation and sparsity."""

import math

from milrun.bits import unpack_bits
from milrun.dtypes import Array
from milrun.ops.registry import Ints, ints, op


@op
def constexpr_lut_to_dense(indices: Array, lut: Array, shape: Ints) -> Array:
    sizes = ints(shape)
    return lut[unpack_bits(indices, lut.size.bit_length() - 1, math.prod(sizes))].reshape(sizes)
