"""The matrix product under every kernel.

BLAS would repack the weights on each call and cannot keep a block in cache for the step after.
Here weights are packed once, into panels one vector wide, and a tile of sums stays in registers.
In all kernels, a pitch is the distance between rows, in floats, and depth is the product's inner dimension.
"""

from typing import Any

from milrun.kernels import int7
from milrun.kernels.dot_products import emit_sums
from milrun.kernels.emit import FLOAT, FUSED, I64, VECTOR, WORDS, cases, fill, loop, offset, read, write
from milrun.kernels.integers import FAST_FORMATS, WeightFormat
from milrun.kernels.language import Kind, inline, instruction, subroutine
from milrun.kernels.processor import LANES
from milrun.kernels.processor import TILE_ROWS as TILE_ROWS
from milrun.kernels.simd import Pointer, pointer
from milrun.sizes import ceil_div

_TILE = Kind.INT, pointer, Kind.INT, Kind.INT, pointer, pointer, Kind.INT, Kind.BOOL, pointer, Kind.INT


def _emit_tile(builder: Any, format: WeightFormat, rows: int, *arguments: Any) -> None:
    a, a_pitch, depth, panel, c, c_pitch, accumulate, ahead, ahead_step, *scales = arguments
    targets = [offset(builder, c, r, c_pitch) for r in range(rows)]
    if format is WeightFormat.INT7:
        int7.emit_sums(builder, a, depth, panel, targets, ahead, ahead_step)
        for r, target in enumerate(targets):
            write(builder, target, _emit_scaling(builder, format, read(builder, target, WORDS), r, *scales))
        return
    sources = [offset(builder, a, r, a_pitch) for r in range(rows)]
    sums = emit_sums(builder, format, sources, depth, panel, ahead, ahead_step)
    if format is not WeightFormat.FLOAT32:
        for r, (target, total) in enumerate(zip(targets, sums, strict=True)):
            write(builder, target, _emit_scaling(builder, format, total, r, *scales))
        return
    with builder.if_else(accumulate) as (adding, replacing):
        with adding:
            for target, total in zip(targets, sums, strict=True):
                write(builder, target, builder.fadd(total, read(builder, target)))
        with replacing:
            for target, total in zip(targets, sums, strict=True):
                write(builder, target, total)


def _emit_scaling(
    builder: Any, format: WeightFormat, sums: Any, row: int, of_rows: Any, of_columns: Any
) -> Any:
    unit, zero = (
        fill(builder, read(builder, builder.gep(of_rows, [I64(2 * row + i)]), FLOAT), VECTOR) for i in (0, 1)
    )
    value = builder.sitofp(sums, VECTOR)
    if format is WeightFormat.INT8:
        column_sums = read(builder, builder.gep(of_columns, [I64(LANES)]))
        value = builder.fsub(value, builder.fmul(zero, column_sums, flags=FUSED), flags=FUSED)
    return builder.fmul(builder.fmul(value, unit), read(builder, of_columns))


def _tile(format: WeightFormat, *scales: Kind) -> Any:
    def tile(builder: Any, rows: Any, *arguments: Any) -> None:
        # One loop for each number of rows, so that none computes a row in vain.
        for count in cases(builder, rows, range(1, TILE_ROWS + 1)):
            _emit_tile(builder, format, count, *arguments)

    def row_by_row(builder: Any, rows: Any, *arguments: Any) -> None:
        """A short, slow tile for formats that no model uses on this processor."""
        a, a_pitch, depth, panel, c, c_pitch, *others, of_rows, of_columns = arguments
        a_pitch = I64(int7.BLOCK_PITCH) if format is WeightFormat.INT7 else a_pitch
        with loop(builder, rows, []) as r:
            pitched = (a, a_pitch), (c, c_pitch), (of_rows, I64(2))
            a, c, of_rows = (offset(builder, base, r, pitch) for base, pitch in pitched)
            _emit_tile(builder, format, 1, a, a_pitch, depth, panel, c, c_pitch, *others, of_rows, of_columns)

    # Wherever there are bytes, a convolution keeps one plane in 16 bits.
    is_used = format in FAST_FORMATS or (format is WeightFormat.INT16 and WeightFormat.INT8 in FAST_FORMATS)
    return instruction(Kind.VOID, *_TILE, *scales)(tile if is_used else row_by_row)


_float_tile = _tile(WeightFormat.FLOAT32)
_short_tile = _tile(WeightFormat.INT16, pointer, pointer)
_byte_tile = _tile(WeightFormat.INT8, pointer, pointer)
_int7_tile = _tile(WeightFormat.INT7, pointer, pointer)


@subroutine
def multiply_tile(
    format: int,
    a: Pointer,
    a_pitch: int,
    rows: int,
    row_scales: Pointer,
    words: int,
    panel: Pointer,
    c: Pointer,
    c_pitch: int,
    ahead: Pointer,
    step: int,
) -> None:
    """c = a @ panel, in floats, for up to TILE_ROWS rows. It fetches `step` a word from `ahead`."""
    columns = panel + words * LANES  # the scales and sums that end a panel of integers
    if format == WeightFormat.INT8:
        _byte_tile(rows, a, a_pitch, words, panel, c, c_pitch, False, ahead, step, row_scales, columns)
    elif format == WeightFormat.INT7:
        _int7_tile(rows, a, a_pitch, words, panel, c, c_pitch, False, ahead, step, row_scales, columns)
    elif format == WeightFormat.INT16:
        _short_tile(rows, a, a_pitch, words, panel, c, c_pitch, False, ahead, step, row_scales, columns)
    else:
        _float_tile(rows, a, a_pitch, words, panel, c, c_pitch, False, ahead, step)


@inline
def fetch_step(rows: int) -> int:
    """The prefetch stride with which the tiles of one panel together prefetch all of the next."""
    return ceil_div(LANES, ceil_div(rows, TILE_ROWS))


@subroutine
def multiply(
    a: Pointer,
    a_pitch: int,
    rows: int,
    depth: int,
    b: Pointer,
    b_pitch: int,
    panels: int,
    c: Pointer,
    c_pitch: int,
    accumulate: bool,
    upcoming: Pointer,
) -> None:
    """c (+)= a @ b in floats, for panels `b_pitch` apart. `upcoming` is the first panel of the next call."""
    step = fetch_step(rows)
    for p in range(panels):
        panel = b + p * b_pitch
        ahead = panel + b_pitch if p + 1 < panels else upcoming
        for r in range(0, rows, TILE_ROWS):
            count, source, target = min(TILE_ROWS, rows - r), a + r * a_pitch, c + (r * c_pitch + p * LANES)
            _float_tile(count, source, a_pitch, depth, panel, target, c_pitch, accumulate, ahead, step)
            ahead = ahead + depth * step
