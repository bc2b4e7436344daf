"""Instance norm's means and variances, down columns."""

import numpy as np

from milrun.buffers import Floats
from milrun.kernels import parallel
from milrun.kernels.jit import Floats1, Floats2, Floats3, Int, Job, Kernel
from milrun.kernels.language import subroutine
from milrun.kernels.parallel import block_rows
from milrun.kernels.simd import (
    LANES,
    Pointer,
    clear,
    copy,
    load_first,
    padded,
    row,
    splat,
    store,
)
from milrun.kernels.transpose import as_rows
from milrun.sizes import steps


@subroutine
def tally(
    x: Pointer, pitch: int, rows: int, columns: int, tallies: Pointer, tallies_pitch: int, first: bool
) -> None:
    """Add rows to a block's tallies: its first row, and the sums of distances and squared distances from it.

    Distances from a real row, not from zero, keep the variance exact under a large mean.
    """
    sums, squares = tallies + tallies_pitch, tallies + 2 * tallies_pitch
    if first:
        copy(x, tallies, columns)
        clear(sums, columns)
        clear(squares, columns)
    for c in range(0, columns, LANES):
        pivot, linear, square = load_first(tallies + c, columns - c, 0.0), splat(0.0), splat(0.0)
        for r in range(rows):
            distance = load_first(x + (r * pitch + c), columns - c, 0.0) - pivot
            linear += distance
            square += distance * distance
        store(sums + c, load_first(sums + c, columns - c, 0.0) + linear)
        store(squares + c, load_first(squares + c, columns - c, 0.0) + square)


@Kernel
def _tally_blocks(job: Job, scratch: Floats1, x: Floats2, tallies: Floats3, rows: Int) -> None:
    task = parallel.first_task(job)
    while task >= 0:
        top, bottom = task * rows, min(task * rows + rows, len(x))
        for r in range(top, bottom, 16):
            count, pitch = min(16, bottom - r), x.strides[0] // 4
            tally(row(x, r), pitch, count, x.shape[1], row(tallies, task), tallies.shape[2], r == top)
        task = parallel.next_task(job)


@Kernel
def _merge(tallies: Floats3, rows: Int, length: Int, out: Floats2) -> None:
    for c in range(out.shape[1]):
        origin, linear, square = np.float64(tallies[0, 0, c]), 0.0, 0.0
        for block in range(len(tallies)):
            count, shift = min(rows, length - block * rows), tallies[block, 0, c] - origin
            linear += tallies[block, 1, c] + count * shift
            square += tallies[block, 2, c] + (2 * tallies[block, 1, c] + count * shift) * shift
        row(out, 0)[c] = origin + linear / length
        row(out, 1)[c] = max(square / length - (linear / length) ** 2, 0.0)


def new_tallies(length: int, rows: int, channels: int) -> Floats:
    return np.empty((steps(length, rows), 3, padded(channels)), np.float32)


def merge(tallies: Floats, rows: int, length: int, channels: int) -> Floats:
    """Each channel's mean and variance, [2, channels], from the tallies of blocks of `rows` rows."""
    out = np.empty((2, channels), np.float32)
    _merge(tallies, rows, length, out)
    return out


def moments(x: Floats) -> Floats:
    """The mean and variance over time of [1, channels, time]."""
    matrix = as_rows(x[0].T)
    length, channels = matrix.shape
    if not length:
        return np.zeros((2, channels), np.float32)
    rows = block_rows(channels)
    tallies = new_tallies(length, rows, channels)
    parallel.run(_tally_blocks, len(tallies), 0, matrix, tallies, rows)
    return merge(tallies, rows, length, channels)
