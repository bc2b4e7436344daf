"""A product with constant weights, and the row-wise steps before and after it, block by block in cache."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from milrun import buffers, threads
from milrun.buffers import LINE_FLOATS, Floats
from milrun.errors import InputError, ModelError
from milrun.kernels import int7, parallel
from milrun.kernels.functions import Activation, activate
from milrun.kernels.gemm import TILE_ROWS, fetch_step, multiply, multiply_tile
from milrun.kernels.integers import MOST_UNDITHERED_ROWS, WeightFormat, round_rows, word_count
from milrun.kernels.jit import Float, Floats1, Floats2, Floats3, Int, Ints1, Ints2, Job, Kernel
from milrun.kernels.language import inline
from milrun.kernels.layer_norm import normalize_row
from milrun.kernels.simd import (
    LANES,
    Pointer,
    clear,
    copy,
    load,
    load_first,
    padded,
    row,
    splat,
    start,
    store,
    store_first,
)
from milrun.kernels.transpose import as_rows
from milrun.kernels.weights import PackedWeights
from milrun.sizes import ceil_div

BLOCK_ROWS = 128
DEPTH_STEP = 512
ROUNDED_ROWS = 4  # at once, so that their sums overlap
SLAB_PANELS = 512 // LANES
GATHERED_FLOATS = 1 << 17  # a block's inputs stay in the second-level cache
TASK_PRODUCTS = 1 << 21  # a smaller task is not worth another core
TASKS_PER_THREAD = 4

NOTHING = np.empty((0, 0), np.float32)
NO_SOURCE = np.empty((0, 0), np.int32)
NO_TARGET = np.empty(0, np.int32)


@inline
def _gather(x: Floats2, source: Ints2, index: int, target: Pointer) -> Pointer:
    """Copy the rows that `source[index]` lists into `target`. It may write one vector past their end."""
    listed, taps, width, tap = source[index], source.shape[1], x.shape[1], 0
    while tap < taps:
        first, run = listed[np.uint64(tap)], 1
        inside = 0 <= first < len(x)
        # Neighbours in memory go in one copy, which matters when rows are short.
        most = min(taps - tap, len(x) - first) if inside and x.strides[0] == 4 * width else 1
        while run < most and listed[np.uint64(tap + run)] == first + run:
            run += 1
        given, wanted, count = row(x, first), target + tap * width, run * width
        if not inside:
            clear(wanted, count)
        elif first + run + LANES <= len(x) and x.strides[0] > 0:  # what follows in `x` can be read too
            for i in range(0, count, LANES):
                store(wanted + i, load(given + i))
        else:
            copy(given, wanted, count)
        tap += run
    return target


@inline
def stage_rows(
    x: Floats2, source: Ints2, top: int, rows: int, norm: Floats2, epsilon: float, target: Pointer, pitch: int
) -> None:
    """Gather rows, normalise them, or both."""
    for r in range(rows):
        given = _gather(x, source, top + r, target + r * pitch) if len(source) else row(x, top + r)
        if len(norm):
            normalize_row(given, target + r * pitch, x.shape[1] * max(1, source.shape[1]), norm, epsilon)


@inline
def finish_rows(
    sums: Pointer,
    pitch: int,
    top: int,
    rows: int,
    left: int,
    columns: int,
    bias: Floats1,
    addend: Floats2,
    activation: int,
    slope: float,
    target: Ints1,
    out: Floats2,
) -> None:
    """Add the bias and the addend to a block of sums, activate it, and store it."""
    for r in range(rows):
        index = target[top + r] if len(target) else top + r
        for c in range(0, columns, LANES):
            value = load(sums + (r * pitch + c))
            value += load(start(bias) + (left + c))
            if len(addend):
                value += load_first(row(addend, index) + (left + c), columns - c, 0.0)
            value = activate(value, activation, splat(slope), splat(0.0))
            store_first(row(out, index) + (left + c), columns - c, value)


@inline
def _pitch(count: int) -> int:
    return padded(count) + LINE_FLOATS


@inline
def _staged_pitch(words: int, format: int) -> int:
    return _pitch(words // int7.BLOCK_WORDS * int7.BLOCK_PITCH if format == WeightFormat.INT7 else words)


@Kernel
def _dense(
    job: Job,
    scratch: Floats1,
    x: Floats2,
    source: Ints2,
    norm: Floats2,
    epsilon: Float,
    format: Int,
    weights: Floats3,
    bias: Floats1,
    addend: Floats2,
    activation: Int,
    slope: Float,
    target: Ints1,
    out: Floats2,
    block_rows: Int,
    slab_panels: Int,
) -> None:
    panels, depth = len(weights), x.shape[1] * max(1, source.shape[1])
    words, is_rounded, slabs = (
        word_count(depth, format),
        format != WeightFormat.FLOAT32,
        ceil_div(panels, slab_panels),
    )
    sums, sums_pitch = start(scratch), slab_panels * LANES + LINE_FLOATS
    scales = sums + block_rows * sums_pitch
    unrounded = scales + padded(2 * block_rows)
    a = unrounded + (ROUNDED_ROWS * _pitch(depth) + LANES if is_rounded else 0)  # `_gather` writes past a row
    a_pitch, loaded = _staged_pitch(words, format), -1
    is_dithered = len(out) > MOST_UNDITHERED_ROWS
    task = parallel.first_task(job)
    while task >= 0:
        top, panel = task // slabs * block_rows, task % slabs * slab_panels
        rows, count = min(block_rows, len(out) - top), min(slab_panels, panels - panel)
        if not (len(source) or len(norm) or is_rounded):
            a, a_pitch = row(x, top), x.strides[0] // 4
        elif loaded != top:
            loaded = top
            for r in range(0, rows, ROUNDED_ROWS):
                given, pitch, few = row(x, top + r), x.strides[0] // 4, min(ROUNDED_ROWS, rows - r)
                if len(source) or len(norm):
                    given, pitch = unrounded if is_rounded else a + r * a_pitch, _pitch(depth)
                    stage_rows(x, source, top + r, few, norm, epsilon, given, pitch)
                if format == WeightFormat.INT7:
                    for i in range(few):
                        work, inner = unrounded + i * _pitch(depth), (r + i) % TILE_ROWS
                        wanted = a + ((r + i - inner) * a_pitch + inner * int7.BLOCK_PITCH)
                        index = is_dithered * (top + r + i)
                        int7.round_row(given + i * pitch, index, depth, work, wanted, scales + 2 * (r + i))
                elif is_rounded:
                    rounded = a + r * a_pitch, a_pitch, scales + 2 * r
                    round_rows(
                        format,
                        given,
                        pitch,
                        top + r,
                        is_dithered,
                        few,
                        depth,
                        unrounded,
                        _pitch(depth),
                        *rounded,
                    )

        if is_rounded:
            step = fetch_step(rows)
            for p in range(count):
                b, ahead = row(weights, panel + p), row(weights, panel + p + 1)
                for r in range(0, rows, TILE_ROWS):
                    few, c = min(TILE_ROWS, rows - r), sums + (r * sums_pitch + p * LANES)
                    multiply_tile(
                        format,
                        a + r * a_pitch,
                        a_pitch,
                        few,
                        scales + 2 * r,
                        words,
                        b,
                        c,
                        sums_pitch,
                        ahead,
                        step,
                    )
                    ahead = ahead + words * step
        else:
            step = ceil_div(words, ceil_div(words, DEPTH_STEP))
            for k in range(0, words, step):
                b, span = row(weights, panel) + k * LANES, min(step, words - k)
                upcoming = b + span * LANES if k + span < words else row(weights, panel + count)
                multiply(
                    a + k, a_pitch, rows, span, b, words * LANES, count, sums, sums_pitch, k > 0, upcoming
                )

        left = panel * LANES
        part = sums, sums_pitch, top, rows, left, min(count * LANES, out.shape[1] - left)
        finish_rows(*part, bias, addend, activation, slope, target, out)
        task = parallel.next_task(job)


@dataclass
class Dense:
    """out[target] = activation(norm(x[source]) @ weights + bias + addend[target]), each part optional."""

    weights: PackedWeights
    bias: Floats  # in whole vectors
    norm: Floats = field(default_factory=lambda: NOTHING)  # gamma and beta of a layer norm, in whole vectors
    epsilon: float = 0.0
    activation: Activation = Activation.IDENTITY
    slope: float = 0.0

    def __post_init__(self) -> None:
        if self.bias.shape != (padded(self.weights.columns),):
            raise ModelError("a bias does not fit its weights")

    def __call__(
        self,
        x: Floats,
        addend: Floats = NOTHING,
        source: NDArray[np.int32] = NO_SOURCE,
        target: NDArray[np.int32] = NO_TARGET,
    ) -> Floats:
        """Apply the layer to a matrix.

        A row of `source` lists the rows of `x` that make one input, where -1 is a row of zeros.
        """
        weights, depth = self.weights, self.weights.depth
        rows = len(x) if source is NO_SOURCE else len(source)
        if (given := x.shape[1] * max(1, source.shape[1])) != depth:
            raise InputError(f"the weights take {depth} numbers a row, not {given}")
        if addend is not NOTHING and addend.shape != (rows, weights.columns):
            raise InputError(f"{addend.shape} cannot be added to the product's {rows, weights.columns}")
        out = buffers.empty(rows, weights.columns)
        if out.size:
            self.multiply(as_rows(x), as_rows(addend), source, target, out)
        return out

    def multiply(
        self, x: Floats, addend: Floats, source: NDArray[np.int32], target: NDArray[np.int32], out: Floats
    ) -> None:
        weights = self.weights
        in_place = source is NO_SOURCE and not len(self.norm) and weights.format is WeightFormat.FLOAT32
        sizes = len(out), weights.depth, len(weights.panels), weights.format
        tasks, scratch, blocking = _layout(*sizes, in_place, threads.share())
        inputs = x, source, self.norm, self.epsilon, weights.format, weights.panels, self.bias
        outputs = addend, self.activation, self.slope, target, out
        parallel.run(_dense, tasks, scratch, *inputs, *outputs, *blocking)


@lru_cache(1024)
def _layout(
    rows: int, depth: int, panels: int, format: WeightFormat, in_place: bool, cores: int
) -> tuple[int, int, tuple[int, int]]:
    """The number of tasks, a thread's scratch floats, and the rows and panels of a task."""
    words = word_count(depth, format)
    staged = 0 if in_place else _staged_pitch(words, format)
    rows_each, panels_each = _blocking(rows, words, panels, staged, cores)
    scratch = (rows_each + LANES) * (panels_each * LANES + LINE_FLOATS + staged + 2)
    tasks = ceil_div(rows, rows_each) * ceil_div(panels, panels_each)
    return tasks, scratch + ROUNDED_ROWS * _pitch(depth), (rows_each, panels_each)


def _blocking(rows: int, depth: int, panels: int, staged: int, cores: int) -> tuple[int, int]:
    """Choose a task's rows and panels, so that it fits the cache and the cores get even shares."""
    most = max(4 * TILE_ROWS, min(BLOCK_ROWS, GATHERED_FLOATS // max(1, staged)))
    blocks = ceil_div(rows, most)
    block_rows = ceil_div(ceil_div(rows, blocks), TILE_ROWS) * TILE_ROWS
    worthwhile = max(rows, TILE_ROWS) * depth * panels * LANES // TASK_PRODUCTS
    wanted = min(worthwhile, TASKS_PER_THREAD * cores) if cores > 1 else 1
    slabs = max(ceil_div(panels, SLAB_PANELS), ceil_div(wanted, blocks))
    return block_rows, ceil_div(panels, slabs)
