"""Quantises rows to int16 or int8, which many processors multiply faster than floats.

Each row has its own scale, or `unit`, so one huge feature costs the rest of its row their accuracy. Numbers
that share a 32-bit word take the place of one float, and are packed and tiled just as floats are.
"""

from enum import IntEnum
from typing import Any

import numpy as np
from llvmlite import ir

from milrun.buffers import Floats
from milrun.kernels.emit import (
    FLOAT,
    FUSED,
    I8,
    I16,
    I32,
    VECTOR,
    WORDS,
    call,
    read,
    swapped,
    write,
)
from milrun.kernels.language import Kind, inline, instruction, subroutine
from milrun.kernels.processor import LANES, PROCESSOR
from milrun.kernels.simd import (
    Pointer,
    Vec,
    absolute,
    load,
    load_first,
    padded,
    pointer,
    splat,
    store,
    total,
    vec,
)
from milrun.sizes import ceil_div

Single = float | np.float32


class WeightFormat(IntEnum):
    """The number type of packed weights. Up to INT8, its value is how many numbers share a 32-bit word."""

    FLOAT32 = 1
    INT16 = 2
    INT8 = 4
    INT7 = 5  # bytes too, for linear layers alone: see int7.py


FAST_FORMATS = (  # fastest first
    *([WeightFormat.INT8] if PROCESSOR.byte_product else []),
    *([WeightFormat.INT7] if PROCESSOR.multiplies_pairs and not PROCESSOR.byte_product else []),
    *([WeightFormat.INT16] if PROCESSOR.multiplies_pairs else []),
    WeightFormat.FLOAT32,
)

MOST_DEPTH = 1 << 13  # the noise grows with the depth
INT16_MAX = 32767
MAX_INT16_NORM = 46200  # two rounded rows of this L2 norm have a dot product that fits 32 bits
SAFE_INT16_NORM = 32700  # a row of this L2 norm fits int16 whatever its peak
INT8_MAX = 127
BYTE_ZERO = 128 if PROCESSOR.is_x86 else 0  # x86 wants one factor unsigned, so its bytes have an offset
DITHER_STEP = 159  # 256 over the golden ratio, which spreads the dither evenly over any run of rows
MOST_UNDITHERED_ROWS = 8  # so that a row of a small batch has the result that it has alone
SMALLEST_SCALE = 1e-20  # squares of smaller numbers vanish
_ROUNDER = VECTOR([1.5 * 2**23] * LANES)  # to add it leaves the nearest whole number in the lowest bits


def hadamard(size: int) -> Floats:
    """Hadamard's matrix. Mixing rows and weights by it spreads their peaks, before they become bytes."""
    indices = np.arange(size)
    return np.where(np.bitwise_count(indices[:, None] & indices) % 2, -1, 1).astype(np.float32)


@inline
def numbers_per_word(format: int) -> int:
    return min(int(format), 4)


def _rounded(builder: Any, x: Any) -> Any:
    return builder.bitcast(builder.fadd(x, _ROUNDER, flags=FUSED), WORDS)


def _storing(element: Any) -> Any:
    def store_rounded(builder: Any, at: Any, x: Any) -> None:
        write(builder, at, builder.trunc(_rounded(builder, x), ir.VectorType(element, LANES)))

    return instruction(Kind.VOID, pointer, vec)(store_rounded)


def _joining(format: WeightFormat) -> Any:
    def store_words(builder: Any, at: Any, *numbers: Any) -> None:
        bits, words = 32 // format, WORDS(None)
        for index, x in enumerate(numbers):
            field = builder.and_(_rounded(builder, x), WORDS([2**bits - 1] * LANES))
            words = builder.or_(words, builder.shl(field, WORDS([index * bits] * LANES)))
        write(builder, at, words)

    return instruction(Kind.VOID, pointer, *[vec] * format)(store_words)


_store_shorts, store_bytes = _storing(I16), _storing(I8)  # a vector's numbers, one after another
store_pairs, store_quads = _joining(WeightFormat.INT16), _joining(WeightFormat.INT8)  # a word for each lane


@instruction(vec, pointer, Kind.BOOL)
def load_of_pairs(builder: Any, at: Any, second: Any) -> Any:
    """The first or the second number of each word."""
    words, sixteen = read(builder, at, WORDS), WORDS([16] * LANES)
    chosen = builder.select(second, words, builder.shl(words, sixteen))
    return builder.sitofp(builder.ashr(chosen, sixteen), VECTOR)


@instruction(vec, vec, vec)
def higher(builder: Any, a: Any, b: Any) -> Any:
    """The larger of two magnitudes. They are compared as integers, where NaN is the highest."""
    words = (builder.bitcast(each, WORDS) for each in (a, b))
    return builder.bitcast(call(builder, f"llvm.smax.v{LANES}i32", WORDS, *words), VECTOR)


@instruction(Kind.FLOAT, vec)
def highest(builder: Any, x: Any) -> Any:
    name = f"llvm.vector.reduce.smax.v{LANES}i32"
    return builder.bitcast(call(builder, name, I32, builder.bitcast(x, WORDS)), FLOAT)


@inline
def not_below(unit: Single, least: Single) -> np.float32:
    return np.float32(least if unit < least else unit)  # NaN stays, and reaches the products


@inline
def _store(format: int, target: Pointer, vector: int, x: Vec, scale: Single, zero: Single) -> None:
    if format == WeightFormat.INT16:
        _store_shorts(target + vector * (LANES // 2), x * scale)
    else:
        store_bytes(target + vector * (LANES // 4), x * scale + zero)


@instruction(vec, vec)
def mix(builder: Any, x: Any) -> Any:
    """x @ hadamard(LANES), by butterflies."""
    for bit in range(LANES.bit_length() - 1):
        partners = swapped(builder, x, 1 << bit)
        signs = VECTOR([-1.0 if i >> bit & 1 else 1.0 for i in range(LANES)])
        x = builder.fadd(builder.fmul(x, signs, flags=FUSED), partners, flags=FUSED)
    return x


@inline
def word_count(depth: int, format: int) -> int:
    """The 32-bit words in one row of `depth` numbers. int8 rows are padded to whole vectors for mixing."""
    return ceil_div(padded(depth) if format == WeightFormat.INT8 else depth, numbers_per_word(format))


@subroutine
def round_rows(
    format: int,
    source: Pointer,
    source_pitch: int,
    top: int,
    is_dithered: bool,
    rows: int,
    count: int,
    work: Pointer,
    work_pitch: int,
    target: Pointer,
    target_pitch: int,
    scales: Pointer,
) -> None:
    """Quantise rows into `target`, and write each row's scale and zero point to `scales`.

    `work` may be `source`. `top` is the index of the first row. If `is_dithered`, the int8 zero point varies
    with the index, so that similar rows, such as silence, round differently and their errors average out.
    """
    for r in range(rows):
        given, kept, squares, peak = source + r * source_pitch, work + r * work_pitch, splat(0.0), splat(0.0)
        for i in range(0, count, LANES):
            value = load_first(given + i, count - i, 0.0)
            if format == WeightFormat.INT16:
                squares += value * value
            else:
                value = mix(value)
            peak = higher(peak, absolute(value))
            store(kept + i, value)
        if format == WeightFormat.INT16:
            length = np.sqrt(total(squares)) * np.float32(1 / MAX_INT16_NORM)
            unit = not_below(highest(peak) * np.float32(1 / INT16_MAX), length)
        else:
            unit = highest(peak) * np.float32(1 / INT8_MAX)
        shift = np.float32(is_dithered * (top + r) * DITHER_STEP % 256 - 127.5) * np.float32(1 / 256)
        scales[2 * r], scales[2 * r + 1] = not_below(unit, SMALLEST_SCALE), np.float32(BYTE_ZERO) + shift
    for r in range(rows):
        kept, wanted = work + r * work_pitch, target + r * target_pitch
        scale, zero = np.float32(1) / scales[2 * r], scales[2 * r + 1]
        for i in range(ceil_div(count, LANES)):
            _store(format, wanted, i, load(kept + i * LANES), scale, zero)


@inline
def plane_format(format: int, plane: int) -> int:
    """The format of a plane.

    The first is the tile's mean, which has much of its energy, so it keeps 16 bits.
    """
    return min(format, WeightFormat.INT16.value) if plane == 0 else format


@subroutine
def round_planes(
    format: int,
    source: Pointer,
    planes: int,
    vectors: int,
    target: Pointer,
    target_pitch: int,
    scales: Pointer,
    scales_pitch: int,
) -> None:
    """Quantise a tile's [vectors, planes, LANES] as `round_rows` does, a plane per row and without dither."""
    step, zero = planes * LANES, np.float32(BYTE_ZERO)
    for plane in range(planes):
        given, size = source + plane * LANES, splat(0.0)
        if plane_format(format, plane) == WeightFormat.INT16:
            for i in range(vectors):
                size += load(given + i * step) * load(given + i * step)
            unit = np.sqrt(total(size)) * np.float32(1 / SAFE_INT16_NORM)
        else:
            for i in range(vectors):
                size = higher(size, absolute(load(given + i * step)))
            unit = highest(size) * np.float32(1 / INT8_MAX)
        scales[plane * scales_pitch], scales[plane * scales_pitch + 1] = not_below(unit, SMALLEST_SCALE), zero
    for plane in range(planes):
        given, wanted = source + plane * LANES, target + plane * target_pitch
        kind, scale = plane_format(format, plane), np.float32(1) / scales[plane * scales_pitch]
        for i in range(vectors):
            _store(kind, wanted, i, load(given + i * step), scale, zero)
