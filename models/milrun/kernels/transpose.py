"""Transposition in registers: NumPy's moves one number at a time."""

from typing import Any

import numpy as np
from llvmlite import ir

from milrun import buffers
from milrun.buffers import Floats
from milrun.errors import ModelError
from milrun.kernels import parallel
from milrun.kernels.emit import FLOAT, I32, read, write
from milrun.kernels.jit import Floats1, Floats2, Int, Job, Kernel
from milrun.kernels.language import Kind, instruction, subroutine
from milrun.kernels.simd import Pointer, pointer, row
from milrun.sizes import ceil_div

SIDE = 8
TASK_FLOATS = 1 << 16


@instruction(Kind.VOID, pointer, Kind.INT, pointer, Kind.INT)
def _transpose_square(builder: Any, source: Any, source_pitch: Any, target: Any, target_pitch: Any) -> None:
    def line(base: Any, pitch: Any, index: int) -> Any:
        return builder.gep(base, [builder.mul(pitch, pitch.type(index))])

    rows = [read(builder, line(source, source_pitch, i), ir.VectorType(FLOAT, SIDE)) for i in range(SIDE)]
    zipped = np.arange(2 * SIDE).reshape(2, 2, -1).transpose(1, 2, 0).reshape(2, SIDE).tolist()
    masks = [ir.VectorType(I32, SIDE)(half) for half in zipped]
    for _ in range(SIDE.bit_length() - 1):  # each round of interleaving moves one bit of the index across
        rows = [
            builder.shuffle_vector(rows[i], rows[i + SIDE // 2], m) for i in range(SIDE // 2) for m in masks
        ]
    for i, value in enumerate(rows):
        write(builder, line(target, target_pitch, i), value)


@subroutine
def transpose_block(
    source: Pointer, source_pitch: int, rows: int, columns: int, target: Pointer, target_pitch: int
) -> None:
    """target[c, r] = source[r, c]."""
    if rows < SIDE or columns < SIDE:
        for r in range(rows):
            for c in range(columns):
                target[c * target_pitch + r] = source[r * source_pitch + c]
        return
    for top in range(0, rows, 4 * SIDE):
        for left in range(0, columns, SIDE):
            for upper in range(top, min(top + 4 * SIDE, rows), SIDE):
                r, c = min(upper, rows - SIDE), min(left, columns - SIDE)  # the last squares overlap
                _transpose_square(
                    source + (r * source_pitch + c),
                    source_pitch,
                    target + (c * target_pitch + r),
                    target_pitch,
                )


@Kernel
def _transpose(job: Job, scratch: Floats1, x: Floats2, out: Floats2, rows: Int) -> None:
    task = parallel.first_task(job)
    while task >= 0:
        top = task * rows
        transpose_block(
            row(x, 0) + top, x.strides[0] // 4, len(x), min(rows, len(out) - top), row(out, top), len(x)
        )
        task = parallel.next_task(job)


def as_rows(x: Floats) -> Floats:
    """`x` with its last axis contiguous, as kernels read it: a copy only if it is not."""
    if x.dtype != np.float32:
        raise ModelError(f"it computes in floats, and the program gives it {x.dtype}")
    if not x.flags.aligned:
        return x.copy()
    if x.strides[-1] == x.itemsize or x.shape[-1] <= 1:
        return x
    if x.ndim != 2 or x.strides[0] != x.itemsize:
        return np.ascontiguousarray(x)
    out, rows = buffers.empty(*x.shape), ceil_div(TASK_FLOATS, x.shape[1] * 4 * SIDE) * 4 * SIDE
    parallel.run(_transpose, ceil_div(len(x), rows), 0, x.T, out, rows)
    return out
