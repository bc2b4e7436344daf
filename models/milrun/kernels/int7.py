"""Products of bytes for x86 processors that lack VNNI. A row's numbers keep about seven bits.

AVX2 multiplies bytes in pairs, but adds each pair in only 16 bits. To widen those sums at once would be no
faster than int16. So rows and weights are scaled until a whole block of sums is sure to fit 16 bits, by the
Cauchy-Schwarz inequality, and a block is widened once. That costs little accuracy if the numbers are of like
size, so they are first mixed over a long span.

The instruction wants one factor unsigned, so weights have an offset. Each block of a row ends with a word
from which its sums start, and which cancels that offset. A tile's rows are interleaved, block by block.
"""

from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir

from milrun.buffers import Floats
from milrun.kernels.dot_products import add_products
from milrun.kernels.emit import (
    FLOAT,
    I8,
    I16,
    I32,
    I64,
    WORDS,
    call,
    call_by_registers,
    fetch,
    fill,
    loop,
    offset,
    pick,
    read,
    swapped,
    write,
)
from milrun.kernels.integers import (
    BYTE_ZERO,
    DITHER_STEP,
    INT8_MAX,
    SMALLEST_SCALE,
    WeightFormat,
    hadamard,
    higher,
    highest,
    mix,
    not_below,
    store_bytes,
)
from milrun.kernels.language import Kind, inline, instruction, subroutine
from milrun.kernels.processor import LANES, PROCESSOR, REGISTER_FLOATS, TILE_ROWS
from milrun.kernels.simd import Pointer, load, pointer, splat, store, vec

BLOCK = 32  # numbers. Alternate pairs go to two sums.
BLOCK_WORDS = BLOCK // 4
BLOCK_PITCH = BLOCK_WORDS + 1
MOST_SPAN = 256
MOST_DITHER = 0.06
# The largest L2 norms of one sum's numbers. Rounding adds at most 2 to each, and 160 * 204 < 2 ** 15.
ROW_NORM, WEIGHT_NORM = 158, 202
WEIGHT_ZERO = BYTE_ZERO if PROCESSOR.multiplies_pairs else 0
_BYTE_PAIRS, _SHORT_PAIRS = (  # the instructions that multiply, and add up neighbours
    ("llvm.x86.avx512.pmaddubs.w.512", "llvm.x86.avx512.pmaddw.d.512")
    if REGISTER_FLOATS == 16
    else ("llvm.x86.avx2.pmadd.ub.sw", "llvm.x86.avx2.pmadd.wd")
)
_BYTES, _SHORTS = ir.VectorType(I8, 4 * LANES), ir.VectorType(I16, 2 * LANES)


@inline
def mixing_span(depth: int) -> int:
    """The largest power of two that divides `depth`, up to a limit."""
    return min(MOST_SPAN, depth & -depth)


def quantise_weights(rows: Floats) -> tuple[Floats, Floats]:
    """Return each row's scale, and the mixed rows, not yet divided by it. The depth is whole blocks."""
    span = mixing_span(rows.shape[1])
    across, within = hadamard(span // BLOCK) / span, hadamard(BLOCK)
    mixed = (across @ (rows.reshape(-1, BLOCK) @ within).reshape(-1, len(across), BLOCK)).reshape(rows.shape)
    in_sum = (np.arange(BLOCK)[:, None] // 2 % 2 == np.arange(2)).astype(np.float32)
    norms = np.sqrt((np.square(mixed).reshape(-1, BLOCK) @ in_sum).reshape(len(rows), -1).max(axis=1))
    return np.maximum(np.abs(mixed).max(axis=1) / INT8_MAX, norms / WEIGHT_NORM), mixed


def _folded(builder: Any, x: Any, combine: Any, lanes: int) -> Any:
    """Combine the halves of a vector until it has `lanes` left."""
    while (count := x.type.count) > lanes:
        x = combine(pick(builder, x, x, range(count // 2)), pick(builder, x, x, range(count // 2, count)))
    return x


@instruction(vec, pointer)
def _squared_units(builder: Any, at: Any) -> Any:
    """The squares of the scales that a block needs, for each pair and for each sum, in no order."""
    kind = ir.VectorType(FLOAT, BLOCK)
    x = read(builder, at, kind)
    sizes = call(builder, f"llvm.fabs.v{BLOCK}f32", kind, x)
    pairs = builder.fmul(builder.fadd(sizes, swapped(builder, sizes, 1)), kind([1 / INT8_MAX] * BLOCK))
    pairs = builder.fmul(pairs, pairs)
    # Both numbers of a pair now hold its size, so the odd ones of a later vector can take their place.
    wanted = [i if i % 2 == 0 else i + BLOCK - LANES for i in range(LANES)]
    pairs = builder.shuffle_vector(pairs, pairs, WORDS(wanted))
    sums = _folded(builder, builder.fmul(x, x), builder.fadd, 4)
    sums = builder.fmul(builder.fadd(sums, swapped(builder, sums, 1)), sums.type([ROW_NORM**-2] * 4))
    sums = builder.shuffle_vector(sums, sums, WORDS([i % 4 for i in range(LANES)]))
    return builder.select(builder.fcmp_ordered(">", pairs, sums), pairs, sums)


@instruction(Kind.VOID, pointer)
def _store_start(builder: Any, block: Any) -> None:
    """End a block with the two numbers from which its sums start."""
    numbers = builder.sext(read(builder, block, ir.VectorType(I8, BLOCK)), ir.VectorType(I16, BLOCK))
    sums = _folded(builder, numbers, builder.add, 4)
    sums = builder.add(pick(builder, sums, sums, range(0, 4, 2)), pick(builder, sums, sums, range(1, 4, 2)))
    write(builder, builder.gep(block, [I64(BLOCK_WORDS)]), builder.mul(sums, sums.type([-WEIGHT_ZERO] * 2)))


@subroutine
def round_row(
    source: Pointer, index: int, count: int, work: Pointer, target: Pointer, scale: Pointer
) -> None:
    """Quantise a row of whole blocks, and write its scale. `work` may be `source`.

    The scale varies a little with the row's index, so that the errors of similar rows average out.
    """
    for i in range(0, count, LANES):
        store(work + i, mix(load(source + i)))
    stride, span = LANES, mixing_span(count)
    while stride < span:
        for first in range(0, count, 2 * stride):
            for i in range(first, first + stride, LANES):
                a, b = load(work + i), load(work + (i + stride))
                store(work + i, a + b)
                store(work + (i + stride), a - b)
        stride *= 2
    squares = splat(0.0)
    for i in range(0, count, BLOCK):
        squares = higher(squares, _squared_units(work + i))
    dither = np.float32(1 + index * DITHER_STEP % 256 * (MOST_DITHER / 256))
    scale[0] = not_below(np.sqrt(highest(squares)) * dither, SMALLEST_SCALE)
    factor = np.float32(1) / scale[0]
    for block in range(count // BLOCK):
        for i in range(0, BLOCK, LANES):
            value = load(work + (block * BLOCK + i)) * factor
            store_bytes(target + (block * TILE_ROWS * BLOCK_PITCH + i // 4), value)
    for block in range(count // BLOCK):  # later, so that no load waits for the stores that it spans
        _store_start(target + block * TILE_ROWS * BLOCK_PITCH)


def _add_products(builder: Any, sums: Any, row: Any, weights: Any) -> Any:
    if PROCESSOR.multiplies_pairs:
        return builder.add(sums, call_by_registers(builder, _BYTE_PAIRS, _SHORTS, weights, row))
    return add_products(builder, WeightFormat.INT7, sums, row, weights)


def emit_sums(
    builder: Any, a: Any, words: Any, panel: Any, targets: list[Any], ahead: Any, step: Any
) -> None:
    """Write the products of a tile's rows with the panel to their targets, as integers."""
    in_shorts, at = PROCESSOR.multiplies_pairs, partial(offset, builder)

    def spread(word: Any, row: int, kind: Any) -> Any:
        return builder.bitcast(fill(builder, read(builder, at(word, row, BLOCK_PITCH), I32), WORDS), kind)

    for target in targets:
        write(builder, target, WORDS(None))
    with loop(builder, builder.udiv(words, I64(BLOCK_WORDS)), []) as block:
        rows, columns = at(a, block, TILE_ROWS * BLOCK_PITCH), at(panel, block, BLOCK_WORDS * LANES)
        for word in 0, BLOCK_WORDS // 2:
            fetch(builder, at(at(ahead, word, step), builder.mul(block, I64(BLOCK_WORDS)), step))
        sums = [
            spread(at(rows, BLOCK_WORDS), r, _SHORTS) if in_shorts else read(builder, target, WORDS)
            for r, target in enumerate(targets)
        ]
        with loop(builder, I64(BLOCK_WORDS), sums) as word:
            weights = read(builder, at(columns, word, LANES), _BYTES)
            for r in range(len(targets)):
                sums[r] = _add_products(builder, sums[r], spread(at(rows, word), r, _BYTES), weights)
        for target, total in zip(targets, sums, strict=True):
            if in_shorts:
                widened = call_by_registers(builder, _SHORT_PAIRS, WORDS, total, _SHORTS([1] * _SHORTS.count))
                total = builder.add(read(builder, target, WORDS), widened)
            write(builder, target, total)
