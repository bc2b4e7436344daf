"""A tiling's maps of samples, products and weights, compiled."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from milrun import buffers
from milrun.buffers import Floats
from milrun.kernels import parallel
from milrun.kernels.jit import Floats1, Floats2, Floats3, Floats4, Job, Kernel, subroutine
from milrun.kernels.simd import (
    FLOAT,
    FUSED,
    LANES,
    REGISTER_FLOATS,
    Pointer,
    cases,
    instruction,
    load,
    pointer,
    read,
    row,
    store,
    write,
)
from milrun.kernels.tilings import TILINGS, Matrix, Tiling, weight_map

REGISTER = ir.VectorType(FLOAT, REGISTER_FLOATS)
CHUNK_FLOATS = 512  # of each tap, so that all taps stay in the first-level cache


def _emit_product(builder: Any, matrix: Matrix, values: list[Any]) -> list[Any]:
    """matrix @ values, with no work for zeros and ones."""
    results = []
    for coefficients in matrix.round(12):
        total = None
        for i in sorted(np.flatnonzero(coefficients), key=lambda i: coefficients[i] != 1):
            term = builder.fmul(values[i], REGISTER([float(coefficients[i])] * REGISTER_FLOATS), flags=FUSED)
            total = term if total is None else builder.fadd(total, term, flags=FUSED)
        results.append(total)
    return results


@instruction(types.void, types.int64, pointer, pointer, types.int64, types.int64)
def _emit_transforms(builder: Any, which: Any, source: Any, target: Any, pitch: Any, columns: Any) -> None:
    number, chains = pitch.type, [chain for tiling in TILINGS for chain in tiling.chains()]
    for index in cases(builder, which, range(len(chains))):
        chain = chains[index]
        with cgutils.for_range_slice(builder, number(0), columns, number(REGISTER_FLOATS)) as (column, _):
            offsets = [column]
            while len(offsets) < max(chain[0].shape[1], len(chain[-1])):
                offsets.append(builder.add(offsets[-1], pitch))
            values = [
                read(builder, builder.gep(source, [at]), REGISTER) for at in offsets[: chain[0].shape[1]]
            ]
            for matrix in chain:
                values = _emit_product(builder, matrix, values)
            for at, value in zip(offsets, values, strict=False):
                write(builder, builder.gep(target, [at]), value)


@subroutine
def transform(which: int, source: Pointer, target: Pointer, pitch: int, columns: int) -> None:
    """Apply chain `which`, twice a tiling's index for forward and one more for backward, down each column."""
    _emit_transforms(which, source, target, pitch, columns)


@Kernel
def _map_weights(job: Job, scratch: Floats1, matrix: Floats2, weights: Floats3, out: Floats4) -> None:
    planes, taps = matrix.shape
    size = out.shape[2] * LANES
    panel = parallel.first_task(job)
    while panel >= 0:
        source = row(weights, panel)
        for first in range(0, size, CHUNK_FLOATS):
            for plane in range(planes):
                factors, target = row(matrix, plane), row(out, plane) + panel * size
                for i in range(first, min(first + CHUNK_FLOATS, size), LANES):
                    total = load(source + i) * factors[0]
                    for tap in range(1, taps):
                        total += load(source + (tap * size + i)) * factors[tap]
                    store(target + i, total)
        panel = parallel.next_task(job)


def map_weights(weights: Floats, taps: int, tiling: Tiling) -> Floats:
    """Panels that go tap by tap, as panels for each plane.

    Done on every call: keeping the planes would double a vocoder's memory, and tie it to one tiling.
    """
    panels, depth, _ = weights.shape
    out = buffers.empty(tiling.planes, panels, depth // taps, LANES)
    parallel.run(_map_weights, panels, 0, weight_map(tiling, taps), weights, out)
    return out
