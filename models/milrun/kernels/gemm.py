"""The matrix product under every kernel.

BLAS would repack the weights on each call and cannot keep a block in cache for the step after.
Here weights are packed once, into panels one vector wide, and a tile of sums stays in registers.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from milrun import buffers
from milrun.buffers import Floats
from milrun.kernels import parallel
from milrun.kernels.fixed_point import SUMS, emit_pair_products
from milrun.kernels.jit import Floats1, Floats2, Floats3, Int, Job, Kernel, subroutine
from milrun.kernels.simd import (
    FUSED,
    LANES,
    REGISTER_FLOATS,
    VECTOR,
    Pointer,
    cases,
    clear,
    fetch,
    fill,
    instruction,
    load,
    padded,
    pointer,
    read,
    row,
    start,
    store,
    write,
)
from milrun.kernels.transpose import flip
from milrun.sizes import steps

TILE_ROWS = 8 if REGISTER_FLOATS == 16 else 6  # as many as the registers hold
_INT = types.int64


@subroutine
def pack_panel(rows: Pointer, pitch: int, count: int, depth: int, panel: Pointer) -> None:
    """The first LANES of `count` rows become the columns of a panel; missing ones are zeros."""
    if count < LANES:
        clear(panel, depth * LANES)
    flip(rows, pitch, min(count, LANES), depth, panel, LANES)


@Kernel
def _pack(job: Job, scratch: Floats1, weight: Floats2, taps: Int, panels: Floats3) -> None:
    depth, p = weight.shape[1], parallel.first_task(job)
    while p >= 0:
        panel = row(panels, p)
        flipped = panel if taps == 1 else start(scratch)
        pack_panel(row(weight, p * LANES), weight.strides[0] // 4, len(weight) - p * LANES, depth, flipped)
        for k in range(0 if taps == 1 else depth):
            store(panel + (k % taps * (depth // taps) + k // taps) * LANES, load(flipped + k * LANES))
        p = parallel.next_task(job)


def pack_panels(*weights: Floats) -> Floats:
    """[outputs, channels, *kernel], joined, as panels: [outputs / LANES, taps * channels, LANES]."""
    if any(len(part) % LANES for part in weights[:-1]):
        weights = (np.concatenate(weights),)
    depth, taps = math.prod(weights[0].shape[1:]), math.prod(weights[0].shape[2:])
    panels, done = buffers.lasting(steps(sum(map(len, weights)), LANES), depth, LANES), 0
    for part in weights:
        count, rows = (
            steps(len(part), LANES),
            np.ascontiguousarray(part, np.float32).reshape(len(part), depth),
        )
        parallel.run(_pack, count, 0 if taps == 1 else depth * LANES, rows, taps, panels[done:])
        done += count
    return panels


def lanes(values: Floats) -> Floats:
    """`values`, with zeros up to whole vectors along the last axis."""
    count = values.shape[-1]
    result = np.zeros((*values.shape[:-1], padded(count)), np.float32)
    result[..., :count] = values
    return result


def _emit_tile(builder: Any, rows: int, in_pairs: bool, *arguments: Any) -> None:
    a, a_pitch, depth, panel, c, c_pitch, accumulate, ahead, ahead_step = arguments

    def at(base: Any, index: Any, pitch: Any) -> Any:
        return builder.gep(base, [builder.mul(index, pitch)])

    def multiply_add(total: Any, factor: Any, weights: Any) -> Any:
        if in_pairs:
            return builder.add(total, emit_pair_products(builder, factor, weights))
        return builder.fadd(total, builder.fmul(factor, weights, flags=FUSED), flags=FUSED)

    number, kind = depth.type, SUMS if in_pairs else VECTOR
    sources = [at(a, number(r), a_pitch) for r in range(rows)]
    targets = [at(c, number(r), c_pitch) for r in range(rows)]
    sums = [cgutils.alloca_once_value(builder, kind(None)) for _ in range(rows)]
    with cgutils.for_range(builder, depth) as loop:
        weights = read(builder, at(panel, loop.index, number(LANES)), kind)
        fetch(builder, at(ahead, loop.index, ahead_step))
        for source, total in zip(sources, sums, strict=True):
            factor = fill(builder, read(builder, builder.gep(source, [loop.index]), kind.element), kind)
            builder.store(multiply_add(builder.load(total), factor, weights), total)
    results = [
        builder.sitofp(builder.load(total), VECTOR) if in_pairs else builder.load(total) for total in sums
    ]
    with builder.if_else(accumulate) as (adding, replacing):
        with adding:
            for target, result in zip(targets, results, strict=True):
                write(builder, target, builder.fadd(result, read(builder, target)))
        with replacing:
            for target, result in zip(targets, results, strict=True):
                write(builder, target, result)


def _product(in_pairs: bool) -> Callable[..., None]:
    @instruction(types.void, _INT, pointer, _INT, _INT, pointer, pointer, _INT, types.boolean, pointer, _INT)
    def tile(builder: Any, rows: Any, *arguments: Any) -> None:
        # One loop for each number of rows, so that none computes a row in vain.
        for count in cases(builder, rows, range(1, TILE_ROWS + 1)):
            _emit_tile(builder, count, in_pairs, *arguments)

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
        """c (+)= a @ b, for panels `b_pitch` apart. `upcoming` is the first panel of the next call."""
        # While the tiles go over one panel, each fetches its share of the next.
        ahead_step = steps(LANES, steps(rows, TILE_ROWS))
        for p in range(panels):
            panel = b + p * b_pitch
            ahead = panel + b_pitch if p + 1 < panels else upcoming
            for r in range(0, rows, TILE_ROWS):
                count, source = min(TILE_ROWS, rows - r), a + r * a_pitch
                target = c + (r * c_pitch + p * LANES)
                tile(count, source, a_pitch, depth, panel, target, c_pitch, accumulate, ahead, ahead_step)
                ahead = ahead + depth * ahead_step

    return multiply


multiply, multiply_pairs = _product(in_pairs=False), _product(in_pairs=True)
