"""1-D convolution by a fast scheme, with the norm and activation before it and the sums after it.

Dilation is interleaved phases: a tile takes every `dilation`th sample. A block of tiles is transformed,
multiplied plane by plane, and transformed back without leaving the cache.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from milrun import threads
from milrun.kernels import buffers, norms, team
from milrun.kernels.buffers import LINE_FLOATS, Floats
from milrun.kernels.channelwise import shape_row, table
from milrun.kernels.dense import NOTHING
from milrun.kernels.functions import IDENTITY
from milrun.kernels.gemm import multiply, pack
from milrun.kernels.jit import Floats1, Floats2, Floats3, Floats4, Int, Ints1, Kernel, device
from milrun.kernels.schemes import SCHEMES, Matrix, Scheme, weight_map
from milrun.kernels.simd import (
    FLOAT,
    FUSED,
    LANES,
    REGISTER_FLOATS,
    Pointer,
    clear,
    copy,
    instruction,
    load,
    load_first,
    padded,
    pointer,
    prefetch_all,
    read,
    row,
    start,
    steps,
    store_first,
    write,
)
from milrun.kernels.transpose import as_rows

BLOCK_TILES = 32
REGISTER = ir.VectorType(FLOAT, REGISTER_FLOATS)
NO_TALLIES = np.empty((0, 0, 0), np.float32)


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
    number, end = pitch.type, builder.append_basic_block()
    switch = builder.switch(which, end)
    for index, chain in enumerate(chain for scheme in SCHEMES for chain in scheme.chains()):
        case = builder.append_basic_block()
        switch.add_case(index, case)
        builder.position_at_end(case)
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
        builder.branch(end)
    builder.position_at_end(end)


@device
def _transform(which: int, source: Pointer, target: Pointer, pitch: int, columns: int) -> None:
    """Apply chain `which`, twice a scheme's index for forward and one more for backward, down each column."""
    _emit_transforms(which, source, target, pitch, columns)


@Kernel
def _convolve(
    job: Ints1,
    scratch: Floats1,
    x: Floats2,
    parameters: Floats2,
    activation: Int,
    weights: Floats4,
    bias: Floats1,
    addend: Floats2,
    second_addend: Floats2,
    out: Floats2,
    tallies: Floats3,
    scheme: Int,
    points: Int,
    outputs: Int,
    dilation: Int,
    pad: Int,
    block_rows: Int,
    slab_panels: Int,
    pitch: Int,
) -> None:
    planes, panels, channels, _ = weights.shape
    slabs, stride, overlap = steps(panels, slab_panels), outputs * dilation, points - outputs
    # A tile has a spare first slot, so that each plane's product can take the place of the plane before.
    samples, tiles, tile_pitch = start(scratch), start(scratch) + points * pitch, (planes + 1) * pitch
    tile_pitch += LINE_FLOATS
    task = team.first_task(job)
    while task >= 0:
        block, panel = task // slabs, task % slabs * slab_panels
        top, bottom = block * block_rows, min(block * block_rows + block_rows, len(out))
        count, left = min(slab_panels, panels - panel), panel * LANES
        columns = min(count * LANES, out.shape[1] - left)

        used = 0
        for phase in range(top, top + dilation):
            for first in range(phase, bottom, stride):
                kept = 0 if first == phase else overlap
                copy(samples + outputs * pitch, samples, kept * pitch)
                for i in range(kept, points):
                    time = first + i * dilation - pad
                    prefetch_all(row(x, time + stride), channels)
                    if 0 <= time < len(x):
                        shape_row(row(x, time), samples + i * pitch, channels, parameters, activation)
                    else:
                        clear(samples + i * pitch, channels)
                _transform(2 * scheme, samples, tiles + (used * tile_pitch + pitch), pitch, channels)
                used += 1

        for plane in range(planes):
            b, c = row(weights, plane) + left * channels, tiles + plane * pitch
            upcoming = row(weights, plane + 1) + left * channels
            multiply(
                c + pitch,
                tile_pitch,
                used,
                channels,
                b,
                channels * LANES,
                count,
                c,
                tile_pitch,
                False,
                upcoming,
            )

        used = 0
        for phase in range(top, top + dilation):
            for first in range(phase, bottom, stride):
                _transform(2 * scheme + 1, tiles + used * tile_pitch, samples, pitch, columns)
                rows = min(outputs, steps(bottom - first, dilation))
                for i in range(rows):
                    time = first + i * dilation
                    prefetch_all(row(out, time + stride) + left, columns)
                    if len(addend):
                        prefetch_all(row(addend, time + stride) + left, columns)
                    for j in range(0, columns, LANES):
                        value = load(samples + (i * pitch + j)) + load(start(bias) + (left + j))
                        if len(addend):
                            value += load_first(row(addend, time) + (left + j), columns - j, 0.0)
                        if len(second_addend):
                            value += load_first(row(second_addend, time) + (left + j), columns - j, 0.0)
                        store_first(row(out, time) + (left + j), columns - j, value)
                if len(tallies):
                    written, sums = row(out, first) + left, row(tallies, block) + left
                    norms.tally(
                        written, dilation * out.shape[1], rows, columns, sums, tallies.shape[2], used == 0
                    )
                used += 1
        task = team.next_task(job)


def transform_weights(weight: Floats, scheme: Scheme) -> Floats:
    """[outputs, channels, taps] as packed panels for each plane."""
    taps = weight.shape[2]
    by_tap = np.stack([pack(weight[:, :, tap]) for tap in range(taps)])
    planes = buffers.aligned(scheme.planes, *by_tap.shape[1:])
    _combine(
        weight_map(scheme, taps).astype(np.float32), by_tap.reshape(taps, -1), planes.reshape(len(planes), -1)
    )
    return planes


@Kernel
def _combine(matrix: Floats2, rows: Floats2, out: Floats2) -> None:
    """out = matrix @ rows, without waking the threads of BLAS."""
    for top in range(0, rows.shape[1], 1024):
        for i in range(len(out)):
            for c in range(top, min(top + 1024, rows.shape[1]), LANES):
                total = load(row(rows, 0) + c) * matrix[i, 0]
                for k in range(1, len(rows)):
                    total += load(row(rows, k) + c) * matrix[i, k]
                store_first(row(out, i) + c, LANES, total)


@dataclass
class TiledConv:
    """conv(activation(x * scale + shift)) + addends on [1, channels, time], and its moments if asked."""

    weights: Floats
    bias: Floats  # in whole vectors
    columns: int
    scheme: Scheme
    taps: int
    dilation: int
    pad: tuple[int, int]
    activation: int = IDENTITY
    with_moments: bool = False

    def __call__(
        self, x: Floats, addends: tuple[Floats, ...] = (), **parameters: Floats
    ) -> Floats | tuple[Floats, Floats]:
        planes, panels, channels, _ = self.weights.shape
        length = x.shape[2] + sum(self.pad) - (self.taps - 1) * self.dilation
        if x.shape[:2] != (1, channels) or length < 1:
            raise ValueError(f"the filter of {channels} channels and {self.taps} taps does not fit {x.shape}")
        shape = (1, self.columns, length)
        if any(addend.shape != shape for addend in addends):  # they broadcast, or NumPy says why not
            result: Any = sum(addends, replace(self, with_moments=False)(x, (), **parameters))
            return (result, norms.moments(result)) if self.with_moments else result

        outputs = self.scheme.outputs(self.taps)
        groups = steps(length, outputs * self.dilation)
        blocks = steps(groups * self.dilation, BLOCK_TILES + BLOCK_TILES // 4)
        block_groups = min(
            steps(groups, blocks + blocks % 2 * (blocks > 1)), steps(BLOCK_TILES, self.dilation)
        )
        block_rows = block_groups * outputs * self.dilation
        blocks = steps(length, block_rows)
        slab_panels = steps(panels, steps(threads.share(), blocks))
        pitch = max(padded(channels), slab_panels * LANES)
        out = buffers.empty(length, self.columns)
        tallies = norms.new_tallies(length, block_rows, self.columns) if self.with_moments else NO_TALLIES
        team.run(
            _convolve,
            blocks * steps(panels, slab_panels),
            self.scheme.points * pitch + block_groups * self.dilation * ((planes + 1) * pitch + LINE_FLOATS),
            *(as_rows(x[0].T), table(channels, **parameters), self.activation, self.weights, self.bias),
            *[*(as_rows(addend[0].T) for addend in addends), NOTHING, NOTHING][:2],
            *(
                out,
                tallies,
                SCHEMES.index(self.scheme),
                self.scheme.points,
                outputs,
                self.dilation,
                self.pad[0],
            ),
            *(block_rows, slab_panels, pitch),
        )
        if self.with_moments:
            return out.T[None], norms.merge(tallies, block_rows, length, self.columns)
        return out.T[None]
