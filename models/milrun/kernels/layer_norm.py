"""Layer norm along rows."""

import numpy as np

from milrun import buffers
from milrun.buffers import Floats
from milrun.errors import InputError
from milrun.kernels import parallel
from milrun.kernels.jit import Float, Floats1, Floats2, Int, Job, Kernel
from milrun.kernels.language import subroutine
from milrun.kernels.parallel import block_rows
from milrun.kernels.simd import (
    LANES,
    Pointer,
    load,
    load_first,
    padded,
    row,
    splat,
    store_first,
    total,
)
from milrun.kernels.transpose import as_rows
from milrun.sizes import ceil_div


@subroutine
def normalize_row(source: Pointer, target: Pointer, count: int, norm: Floats2, epsilon: float) -> None:
    sums = splat(0.0)
    for i in range(0, count, LANES):
        sums += load_first(source + i, count - i, 0.0)
    mean = splat(total(sums) / np.float32(count))
    squares = splat(0.0)
    for i in range(0, count, LANES):
        deviation = load_first(source + i, count - i, mean) - mean
        squares += deviation * deviation
    scale = np.float32(1) / np.sqrt(total(squares) / np.float32(count) + epsilon)
    for i in range(0, count, LANES):
        value = (load_first(source + i, count - i, mean) - mean) * scale
        store_first(target + i, count - i, value * load(row(norm, 0) + i) + load(row(norm, 1) + i))


@Kernel
def _layer_norm(
    job: Job, scratch: Floats1, x: Floats2, norm: Floats2, epsilon: Float, out: Floats2, rows: Int
) -> None:
    task = parallel.first_task(job)
    while task >= 0:
        for r in range(task * rows, min(task * rows + rows, len(x))):
            normalize_row(row(x, r), row(out, r), x.shape[1], norm, epsilon)
        task = parallel.next_task(job)


def normalize(x: Floats, norm: Floats, epsilon: float) -> Floats:
    """Over the last axis. `norm` holds gamma and beta, in whole vectors."""
    if padded(x.shape[-1]) != norm.shape[1]:
        raise InputError("the program declares another width")
    matrix = as_rows(x.reshape(-1, x.shape[-1]))
    out, rows = buffers.empty(*matrix.shape), block_rows(x.shape[-1])
    parallel.run(_layer_norm, ceil_div(len(matrix), rows), 0, matrix, norm, epsilon, out, rows)
    return out.reshape(x.shape)
