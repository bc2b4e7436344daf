"""The matrix product under every kernel.

BLAS would repack the weights on each call and cannot keep a block in cache for the step after.
Here weights are packed once, into panels one vector wide, and a tile of sums stays in registers.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from milrun.kernels import buffers, team
from milrun.kernels.buffers import Floats
from milrun.kernels.jit import Floats1, Floats2, Floats3, Int, Ints1, Kernel, device
from milrun.kernels.simd import (
    FUSED,
    LANES,
    REGISTER_FLOATS,
    VECTOR,
    Pointer,
    clear,
    fetch,
    fill,
    instruction,
    load,
    pointer,
    read,
    row,
    start,
    steps,
    store,
    write,
)
from milrun.kernels.transpose import flip

TILE_ROWS = 8 if REGISTER_FLOATS == 16 else 6  # as many as the registers hold
_INT = types.int64


@device
def pack_panel(rows: Pointer, pitch: int, count: int, depth: int, panel: Pointer) -> None:
    """The first LANES of `count` rows become the columns of a panel; missing ones are zeros."""
    if count < LANES:
        clear(panel, depth * LANES)
    flip(rows, pitch, min(count, LANES), depth, panel, LANES)


@Kernel
def _pack(job: Ints1, scratch: Floats1, weight: Floats2, taps: Int, panels: Floats3) -> None:
    depth, p = weight.shape[1], team.first_task(job)
    while p >= 0:
        panel = row(panels, p)
        flipped = panel if taps == 1 else start(scratch)
        pack_panel(row(weight, p * LANES), weight.strides[0] // 4, len(weight) - p * LANES, depth, flipped)
        for k in range(0 if taps == 1 else depth):
            store(panel + (k % taps * (depth // taps) + k // taps) * LANES, load(flipped + k * LANES))
        p = team.next_task(job)


def pack(*weights: Floats) -> Floats:
    """Weights of [outputs, channels, *kernel], joined, as panels: [outputs / LANES, taps * channels, LANES]."""
    if any(len(part) % LANES for part in weights[:-1]):
        weights = (np.concatenate(weights),)
    depth, taps = math.prod(weights[0].shape[1:]), math.prod(weights[0].shape[2:])
    panels, done = buffers.lasting(steps(sum(map(len, weights)), LANES), depth, LANES), 0
    for part in weights:
        count, rows = (
            steps(len(part), LANES),
            np.ascontiguousarray(part, np.float32).reshape(len(part), depth),
        )
        team.run(_pack, count, 0 if taps == 1 else depth * LANES, rows, taps, panels[done:])
        done += count
    return panels


def lanes(values: Floats) -> Floats:
    """`values`, with zeros up to whole vectors along the last axis."""
    count = values.shape[-1]
    result = np.zeros((*values.shape[:-1], steps(count, LANES) * LANES), np.float32)
    result[..., :count] = values
    return result


@instruction(types.void, _INT, pointer, _INT, _INT, pointer, pointer, _INT, types.boolean, pointer, _INT)
def _tile(builder: Any, rows: Any, *arguments: Any) -> None:
    """One loop for each number of rows, so that none computes a row in vain."""
    end = builder.append_basic_block()
    switch = builder.switch(rows, end)
    for count in range(1, TILE_ROWS + 1):
        case = builder.append_basic_block()
        switch.add_case(count, case)
        builder.position_at_end(case)
        _emit_tile(builder, count, *arguments)
        builder.branch(end)
    builder.position_at_end(end)


def _emit_tile(builder: Any, rows: int, *arguments: Any) -> None:
    a, a_pitch, depth, panel, c, c_pitch, accumulate, ahead, ahead_step = arguments

    def at(base: Any, index: Any, pitch: Any) -> Any:
        return builder.gep(base, [builder.mul(index, pitch)])

    number = depth.type
    sources = [at(a, number(r), a_pitch) for r in range(rows)]
    targets = [at(c, number(r), c_pitch) for r in range(rows)]
    sums = [cgutils.alloca_once_value(builder, VECTOR(None)) for _ in range(rows)]
    with cgutils.for_range(builder, depth) as loop:
        weights = read(builder, at(panel, loop.index, number(LANES)))
        fetch(builder, at(ahead, loop.index, ahead_step))
        for source, total in zip(sources, sums, strict=True):
            factor = fill(builder, builder.load(builder.gep(source, [loop.index])), VECTOR)
            product = builder.fmul(factor, weights, flags=FUSED)
            builder.store(builder.fadd(builder.load(total), product, flags=FUSED), total)
    with builder.if_then(accumulate):
        for target, total in zip(targets, sums, strict=True):
            builder.store(builder.fadd(builder.load(total), read(builder, target)), total)
    for target, total in zip(targets, sums, strict=True):
        write(builder, target, builder.load(total))


@device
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
    """c (+)= a @ b, for panels `b_pitch` apart. `upcoming` is the panel that the next call starts with."""
    # While the tiles go over one panel, each fetches its share of the next.
    ahead_step = steps(LANES, steps(rows, TILE_ROWS))
    for p in range(panels):
        panel = b + p * b_pitch
        ahead = panel + b_pitch if p + 1 < panels else upcoming
        for r in range(0, rows, TILE_ROWS):
            count, source, target = min(TILE_ROWS, rows - r), a + r * a_pitch, c + (r * c_pitch + p * LANES)
            _tile(count, source, a_pitch, depth, panel, target, c_pitch, accumulate, ahead, ahead_step)
            ahead = ahead + depth * ahead_step
