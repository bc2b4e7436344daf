"""1-D convolution by a fast tiling, with the norm and activation before it and the sums after it.

Dilation is interleaved phases: a tile takes every `dilation`th sample. A block of tiles is transformed,
multiplied plane by plane, and transformed back without leaving the cache.
"""

from dataclasses import dataclass

import numpy as np

from milrun import buffers, threads
from milrun.buffers import LINE_FLOATS, Floats
from milrun.kernels import norms, parallel
from milrun.kernels.channelwise import channelwise, shape_row, table
from milrun.kernels.dense import NOTHING
from milrun.kernels.functions import Activation
from milrun.kernels.gemm import multiply
from milrun.kernels.jit import Floats1, Floats2, Floats3, Floats4, Int, Job, Kernel
from milrun.kernels.layers import Conv
from milrun.kernels.shapes import broadcast
from milrun.kernels.simd import (
    LANES,
    clear,
    copy,
    load,
    load_first,
    padded,
    prefetch_all,
    row,
    start,
    store_first,
)
from milrun.kernels.tilings import TILINGS, Tiling, best_tiling
from milrun.kernels.transforms import map_weights, transform
from milrun.kernels.transpose import as_rows
from milrun.sizes import steps

BLOCK_TILES = 32
NO_TALLIES = np.empty((0, 0, 0), np.float32)


@Kernel
def _convolve(
    job: Job,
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
    tiling: Int,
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
    task = parallel.first_task(job)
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
                transform(2 * tiling, samples, tiles + (used * tile_pitch + pitch), pitch, channels)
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
                transform(2 * tiling + 1, tiles + used * tile_pitch, samples, pitch, columns)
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
        task = parallel.next_task(job)


@dataclass
class SignalConv:
    """conv(channelwise(x)) + addends on [1, channels, time], and its moments if asked."""

    direct: Conv  # holds the weights, and serves the lengths that are too short for a tiling
    activation: Activation = Activation.IDENTITY
    with_moments: bool = False

    def __call__(
        self, x: Floats, addends: tuple[Floats, ...] = (), **parameters: Floats
    ) -> Floats | tuple[Floats, Floats]:
        dense, (taps,), (dilation,) = (
            self.direct.dense,
            self.direct.geometry.kernel,
            self.direct.geometry.dilations,
        )
        ((before, after),) = self.direct.geometry.padding(x.shape[2:])
        channels, length = dense.weights.depth // taps, x.shape[2] + before + after - (taps - 1) * dilation
        # Whatever is irregular goes the direct way too, which broadcasts or says what does not fit.
        regular = x.shape[1] == channels and all(
            each.shape == (1, dense.weights.columns, length) for each in addends
        )
        if regular and (tiling := best_tiling(taps, dilation, length, channels, dense.weights.columns)):
            return self.by_tiles(tiling, x, addends, table(channels, **parameters), before, length)
        if parameters or self.activation != Activation.IDENTITY:
            x = channelwise(x, self.activation, **parameters)
        result = self.direct(x, *addends[:1])
        for addend in addends[1:]:
            broadcast(result.shape, addend.shape)
            result = result + addend
        return (result, norms.moments(result)) if self.with_moments else result

    def by_tiles(
        self,
        tiling: Tiling,
        x: Floats,
        addends: tuple[Floats, ...],
        parameters: Floats,
        pad: int,
        length: int,
    ) -> Floats | tuple[Floats, Floats]:
        dense, (taps,), (dilation,) = (
            self.direct.dense,
            self.direct.geometry.kernel,
            self.direct.geometry.dilations,
        )
        weights, outputs = map_weights(dense.weights.panels, taps, tiling), tiling.outputs(taps)
        planes, panels, channels, _ = weights.shape
        groups = _block_groups(steps(length, outputs * dilation), dilation)
        rows = groups * outputs * dilation
        blocks = steps(length, rows)
        slab_panels = steps(panels, steps(threads.share(), blocks))
        pitch = max(padded(channels), slab_panels * LANES)
        scratch = tiling.points * pitch + groups * dilation * ((planes + 1) * pitch + LINE_FLOATS)
        out = buffers.empty(length, dense.weights.columns)
        tallies = norms.new_tallies(length, rows, dense.weights.columns) if self.with_moments else NO_TALLIES
        first, second = [*(as_rows(addend[0].T) for addend in addends), NOTHING, NOTHING][:2]
        arrays = (
            as_rows(x[0].T),
            parameters,
            self.activation,
            weights,
            dense.bias,
            first,
            second,
            out,
            tallies,
        )
        geometry = TILINGS.index(tiling), tiling.points, outputs, dilation, pad, rows, slab_panels, pitch
        parallel.run(_convolve, blocks * steps(panels, slab_panels), scratch, *arrays, *geometry)
        if self.with_moments:
            return out.T[None], norms.merge(tallies, rows, length, dense.weights.columns)
        return out.T[None]


def _block_groups(groups: int, dilation: int) -> int:
    """A group is a tile of each phase. Blocks ignore the thread count, so that moments round alike."""
    blocks = steps(groups * dilation, BLOCK_TILES)
    return steps(groups, blocks if blocks == 1 else steps(blocks, 2) * 2)
