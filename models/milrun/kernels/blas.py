"""Gives a large float32 layer to NumPy's BLAS where that is faster, as on a Mac's matrix unit."""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from milrun import buffers, threads
from milrun.buffers import Floats
from milrun.kernels import parallel
from milrun.kernels.dense import NO_SOURCE, Dense, finish_rows, stage_rows
from milrun.kernels.integers import WeightFormat
from milrun.kernels.jit import Float, Floats1, Floats2, Int, Ints1, Ints2, Job, Kernel
from milrun.kernels.simd import LANES, padded, row
from milrun.kernels.weights import PackedWeights
from milrun.sizes import ceil_div

FEWEST_WEIGHTS = 1 << 16
FEWEST_ROWS = 8
USUAL_ROWS = 128  # for a layer whose length is flexible
MOST_TIMED_ROWS = 512
BLOCK_FLOATS = 1 << 22  # of the rows that are gathered at once
TASK_ROWS = 32
TIMED_RUNS = 5
LEAST_GAIN = 1.25  # so that noise does not decide
BEST_CASE = 256, 512, 512  # rows, depth and columns: BLAS that loses here is not tried on any layer


@Kernel
def _stage(
    job: Job,
    scratch: Floats1,
    x: Floats2,
    source: Ints2,
    norm: Floats2,
    epsilon: Float,
    top: Int,
    out: Floats2,
) -> None:
    task = parallel.first_task(job)
    while task >= 0:
        first, rows = task * TASK_ROWS, min(TASK_ROWS, len(out) - task * TASK_ROWS)
        stage_rows(x, source, top + first, rows, norm, epsilon, row(out, first), out.strides[0] // 4)
        task = parallel.next_task(job)


@Kernel
def _finish(
    job: Job,
    scratch: Floats1,
    sums: Floats2,
    top: Int,
    bias: Floats1,
    addend: Floats2,
    activation: Int,
    slope: Float,
    target: Ints1,
    out: Floats2,
) -> None:
    task = parallel.first_task(job)
    while task >= 0:
        first, rows = task * TASK_ROWS, min(TASK_ROWS, len(sums) - task * TASK_ROWS)
        part = row(sums, first), sums.shape[1], top + first, rows, 0, out.shape[1]
        finish_rows(*part, bias, addend, activation, slope, target, out)
        task = parallel.next_task(job)


class BlasWeights(PackedWeights):
    """Float weights as one panel, as wide as all the columns."""


class BlasDense(Dense):
    def multiply(
        self, x: Floats, addend: Floats, source: NDArray[np.int32], target: NDArray[np.int32], out: Floats
    ) -> None:
        (matrix,) = self.weights.panels
        depth, width = matrix.shape
        step = ceil_div(BLOCK_FLOATS, max(depth, width))
        for top in range(0, len(out), step):
            count = min(step, len(out) - top)
            rows, tasks = x[top : top + count], ceil_div(count, TASK_ROWS)
            if source is not NO_SOURCE or len(self.norm):
                rows = buffers.empty(count, padded(depth) + LANES)[:, :depth]  # staging writes past a row
                parallel.run(_stage, tasks, 0, x, source, self.norm, self.epsilon, top, rows)
            sums = np.matmul(rows, matrix, out=buffers.empty(count, width))
            after = self.bias, addend, self.activation, self.slope, target
            parallel.run(_finish, tasks, 0, sums, top, *after, out)


def layer(weights: PackedWeights, bias: Floats, **steps: Any) -> Dense:
    """The layer that reads such weights."""
    return (BlasDense if isinstance(weights, BlasWeights) else Dense)(weights, bias, **steps)


def for_blas(weights: PackedWeights) -> BlasWeights:
    panels, depth, _ = weights.panels.shape
    matrix = buffers.weight_array(1, depth, panels * LANES)
    matrix.reshape(depth, panels, LANES)[:] = weights.panels.transpose(1, 0, 2)
    return BlasWeights(weights.format, matrix, weights.columns, depth)


def faster_form(weights: PackedWeights, rows: int | None) -> PackedWeights:
    """The weights as they are, or laid out for BLAS if that is faster on this machine."""
    rows = min(rows or USUAL_ROWS, MOST_TIMED_ROWS)
    is_large = weights.depth * weights.columns >= FEWEST_WEIGHTS and rows >= FEWEST_ROWS
    if weights.format is WeightFormat.FLOAT32 and is_large and _blas_wins(*BEST_CASE, is_whole=False):
        return for_blas(weights) if _blas_wins(rows, weights.depth, weights.columns) else weights
    return weights


@cache
def _blas_wins(rows: int, depth: int, columns: int, is_whole: bool = True) -> bool:
    """Time both ways. Unless `is_whole`, BLAS's side is the bare product, which compiles nothing."""
    x, bias = np.ones((rows, depth), np.float32), np.zeros(padded(columns), np.float32)
    panels = buffers.weight_array(len(bias) // LANES, depth, LANES)
    panels[:] = 1
    own = PackedWeights(WeightFormat.FLOAT32, panels, columns, depth)
    plain = for_blas(own)
    by_blas = partial(layer(plain, bias), x) if is_whole else partial(np.matmul, x, plain.panels[0])
    # Not in turns, since BLAS's threads spin for a while after their work.
    own_seconds, blas_seconds = (
        min(_seconds(run) for _ in range(TIMED_RUNS)) for run in (partial(layer(own, bias), x), by_blas)
    )
    return own_seconds > LEAST_GAIN * blas_seconds


def _seconds(run: Callable[[], object]) -> float:
    """The time that a run takes. BLAS gains nothing by using more cores than milrun may."""
    wall, processor = time.perf_counter(), time.process_time()
    run()
    return max(time.perf_counter() - wall, (time.process_time() - processor) / threads.thread_count())
