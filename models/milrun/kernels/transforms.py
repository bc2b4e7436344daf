"""A scheme's maps of samples, products and weights, compiled."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from milrun.kernels import buffers, team
from milrun.kernels.buffers import Floats
from milrun.kernels.jit import Floats1, Floats2, Floats3, Floats4, Job, Kernel, device
from milrun.kernels.schemes import SCHEMES, Matrix, Scheme, weight_map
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
    number, chains = pitch.type, [chain for scheme in SCHEMES for chain in scheme.chains()]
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


@device
def transform(which: int, source: Pointer, target: Pointer, pitch: int, columns: int) -> None:
    """Apply chain `which`, twice a scheme's index for forward and one more for backward, down each column."""
    _emit_transforms(which, source, target, pitch, columns)


@Kernel
def _map_weights(job: Job, scratch: Floats1, matrix: Floats2, weights: Floats3, out: Floats4) -> None:
    planes, taps = matrix.shape
    size = out.shape[2] * LANES
    panel = team.first_task(job)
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
        panel = team.next_task(job)


def map_weights(weights: Floats, taps: int, scheme: Scheme) -> Floats:
    """Panels that go tap by tap, as panels for each plane.

    Done on every call: keeping the planes would double a vocoder's memory, and tie it to one scheme.
    """
    panels, depth, _ = weights.shape
    out = buffers.empty(scheme.planes, panels, depth // taps, LANES)
    team.run(_map_weights, panels, 0, weight_map(scheme, taps), weights, out)
    return out
