"""Integers narrower than a byte."""

import numpy as np

from milrun.dtypes import Array


def unpack_bits(packed: Array, bits: int, count: int, signed: bool = False) -> Array:
    """The first `count` integers of `bits` bits in `packed`, which is filled from the lowest bit up."""
    if bits == 8:
        values = packed[:count]
    elif 8 % bits == 0:
        values = (packed[:, None] >> np.arange(0, 8, bits, dtype=np.uint8)).ravel()[:count] & (2**bits - 1)
    else:
        digits = np.unpackbits(packed, bitorder="little")[: count * bits].reshape(count, bits)
        values = np.packbits(digits, axis=1, bitorder="little").ravel()
    return (values << (8 - bits)).view(np.int8) >> (8 - bits) if signed else values
