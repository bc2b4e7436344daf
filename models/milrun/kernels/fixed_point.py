"""Rows as 16-bit whole numbers, which x86 multiplies twice as fast as floats.

Each row gets its own unit, which follows its length: one huge feature costs the others their accuracy.
A pair of them takes the place of one float, so they are packed and tiled just as floats are.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from milrun import buffers
from milrun.buffers import Floats
from milrun.kernels import parallel
from milrun.kernels.functions import at_least
from milrun.kernels.jit import Floats1, Floats2, Int, Job, Kernel, subroutine
from milrun.kernels.norms import block_rows
from milrun.kernels.simd import (
    FEATURES,
    I32,
    LANES,
    VECTOR,
    Pointer,
    absolute,
    instruction,
    largest,
    load_first,
    padded,
    pointer,
    row,
    splat,
    start,
    total,
    vec,
    write,
)
from milrun.kernels.transpose import as_rows
from milrun.sizes import steps

IS_FASTER = "+avx2" in FEATURES  # elsewhere floats are as fast, and are used instead
MOST_DEPTH = 1 << 13  # the noise grows with the depth
LARGEST = 32767
LONGEST = 46200  # two rows of this length, once rounded, cannot multiply to more than 32 bits hold

SUMS = ir.VectorType(I32, LANES)
_SHORT = ir.IntType(16)


def emit_pair_products(builder: Any, a: Any, b: Any) -> Any:
    """In each lane, the dot product of a's pair and b's."""
    wide, pairs = ir.VectorType(I32, 2 * LANES), ir.VectorType(_SHORT, 2 * LANES)
    products = builder.mul(*(builder.sext(builder.bitcast(each, pairs), wide) for each in (a, b)))
    halves = (SUMS(list(range(first, 2 * LANES, 2))) for first in (0, 1))
    return builder.add(*(builder.shuffle_vector(products, products, half) for half in halves))


@instruction(types.void, pointer, vec)
def _store_rounded(builder: Any, at: Any, x: Any) -> None:
    """The sum leaves the nearest whole number in its lowest bits."""
    bits = builder.bitcast(builder.fadd(x, VECTOR([1.5 * 2**23] * LANES), flags=("contract",)), SUMS)
    write(builder, at, builder.trunc(bits, ir.VectorType(_SHORT, LANES)))


@subroutine
def round_row(source: Pointer, target: Pointer, count: int) -> np.float32:
    """Write whole vectors of pairs to `target`, which may be `source`, and give their unit."""
    squares, peak = splat(0.0), splat(0.0)
    for i in range(0, count, LANES):
        value = load_first(source + i, count - i, 0.0)
        squares += value * value
        peak = at_least(peak, absolute(value))
    unit = np.sqrt(total(squares)) * np.float32(1 / LONGEST)
    least = max(largest(peak) * np.float32(1 / LARGEST), np.float32(1e-30))
    unit = least if unit < least else unit  # NaN stays, and reaches the products
    scale = np.float32(1) / unit
    for i in range(0, count, LANES):
        _store_rounded(target + i // 2, load_first(source + i, count - i, 0.0) * scale)
    return np.float32(unit)


@Kernel
def _round_rows(job: Job, scratch: Floats1, x: Floats2, out: Floats2, units: Floats1, rows: Int) -> None:
    task = parallel.first_task(job)
    while task >= 0:
        for r in range(task * rows, min(task * rows + rows, len(x))):
            start(units)[r] = round_row(row(x, r), row(out, r), x.shape[1])
        task = parallel.next_task(job)


def round_rows(x: Floats) -> tuple[Floats, Floats]:
    """[rows, depth] as [rows, depth / 2] pairs, and each row's unit."""
    (count, depth), rows = x.shape, block_rows(x.shape[1])
    out, units = buffers.empty(count, padded(depth) // 2), np.empty(count, np.float32)
    parallel.run(_round_rows, steps(count, rows), 0, as_rows(x), out, units, rows)
    return out[:, : depth // 2], units
