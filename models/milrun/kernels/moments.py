"""Computes each channel's mean and variance, for instance norm."""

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
from milrun.sizes import ceil_div


@subroutine
def add_row_stats(
    x: Pointer, pitch: int, rows: int, columns: int, stats: Pointer, stats_pitch: int, first: bool
) -> None:
    """Add rows to a block's statistics: its first row, and the sums of differences and squares from it.

    Differences from a real row, not from zero, keep the variance exact under a large mean.
    """
    sums, squares = stats + stats_pitch, stats + 2 * stats_pitch
    if first:
        copy(x, stats, columns)
        clear(sums, columns)
        clear(squares, columns)
    for c in range(0, columns, LANES):
        pivot, linear, square = load_first(stats + c, columns - c, 0.0), splat(0.0), splat(0.0)
        for r in range(rows):
            distance = load_first(x + (r * pitch + c), columns - c, 0.0) - pivot
            linear += distance
            square += distance * distance
        store(sums + c, load_first(sums + c, columns - c, 0.0) + linear)
        store(squares + c, load_first(squares + c, columns - c, 0.0) + square)


@Kernel
def _block_stats(job: Job, scratch: Floats1, x: Floats2, stats: Floats3, rows: Int) -> None:
    task = parallel.first_task(job)
    while task >= 0:
        top, bottom = task * rows, min(task * rows + rows, len(x))
        for r in range(top, bottom, 16):
            count, pitch = min(16, bottom - r), x.strides[0] // 4
            add_row_stats(row(x, r), pitch, count, x.shape[1], row(stats, task), stats.shape[2], r == top)
        task = parallel.next_task(job)


@Kernel
def _merge(stats: Floats3, rows: Int, length: Int, out: Floats2) -> None:
    for c in range(out.shape[1]):
        origin, linear, square = np.float64(stats[0, 0, c]), 0.0, 0.0
        for block in range(len(stats)):
            count, shift = min(rows, length - block * rows), stats[block, 0, c] - origin
            linear += stats[block, 1, c] + count * shift
            square += stats[block, 2, c] + (2 * stats[block, 1, c] + count * shift) * shift
        row(out, 0)[c] = origin + linear / length
        row(out, 1)[c] = max(square / length - (linear / length) ** 2, 0.0)


def new_stats(length: int, rows: int, channels: int) -> Floats:
    return np.empty((ceil_div(length, rows), 3, padded(channels)), np.float32)


def merge(stats: Floats, rows: int, length: int, channels: int) -> Floats:
    """Each channel's mean and variance, [2, channels], from the statistics of blocks of `rows` rows."""
    out = np.empty((2, channels), np.float32)
    _merge(stats, rows, length, out)
    return out


def moments(x: Floats) -> Floats:
    """The mean and variance over time of [1, channels, time]."""
    matrix = as_rows(x[0].T)
    length, channels = matrix.shape
    if not length:
        return np.zeros((2, channels), np.float32)
    rows = block_rows(channels)
    stats = new_stats(length, rows, channels)
    parallel.run(_block_stats, len(stats), 0, matrix, stats, rows)
    return merge(stats, rows, length, channels)
