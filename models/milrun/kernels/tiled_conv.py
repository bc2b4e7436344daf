"""1-D convolution by tiles, with the norm and activation before it and the sums after it.

Dilation is interleaved phases: a tile takes every `dilation`th sample. A block of tiles is transformed;
then, a panel of columns at a time, it is multiplied plane by plane and transformed back, all in the cache.
"""

from dataclasses import dataclass

import numpy as np

from milrun import buffers, threads
from milrun.buffers import LINE_FLOATS, Floats
from milrun.kernels import parallel
from milrun.kernels.channelwise import CENTRE, GAIN, SCALE, SHIFT, SLOPE, channelwise, table
from milrun.kernels.dense import NOTHING, Dense
from milrun.kernels.functions import Activation, activate
from milrun.kernels.gemm import TILE_ROWS, fetch_step, multiply_tile
from milrun.kernels.integers import WeightFormat, plane_format, round_planes
from milrun.kernels.jit import Floats1, Floats2, Floats3, Int, Job, Kernel
from milrun.kernels.language import inline, subroutine
from milrun.kernels.layers import Conv
from milrun.kernels.moments import add_row_stats, merge, moments, new_stats
from milrun.kernels.plane_weights import PlaneWeights, plane_start, plane_words
from milrun.kernels.shapes import broadcast
from milrun.kernels.simd import (
    LANES,
    Pointer,
    load,
    load_first,
    prefetch_vector,
    row,
    splat,
    start,
    store,
    store_first,
)
from milrun.kernels.tilings import TILINGS, Tiling, best_tiling
from milrun.kernels.transforms import transform
from milrun.kernels.transpose import as_rows
from milrun.sizes import ceil_div

BLOCK_TILES = 32
NO_STATS = np.empty((0, 0, 0), np.float32)


@subroutine
def _read_samples(
    x: Floats2,
    left: int,
    first: int,
    dilation: int,
    count: int,
    upcoming: int,
    parameters: Floats2,
    activation: int,
    samples: Pointer,
) -> None:
    """Load, scale and activate a vector of channels from `count` rows, and prefetch from row `upcoming`."""
    scale, shift = load(row(parameters, SCALE) + left), load(row(parameters, SHIFT) + left)
    slope, gain = load(row(parameters, SLOPE) + left), load(row(parameters, GAIN) + left)
    centre, width = load(row(parameters, CENTRE) + left), x.shape[1] - left
    for i in range(count):
        time, value = first + i * dilation, splat(0.0)
        prefetch_vector(row(x, upcoming + i * dilation) + left)
        if 0 <= time < len(x):
            value = (load_first(row(x, time) + left, width, 0.0) - centre) * scale + shift
            value = activate(value, activation, slope, gain)
        store(samples + i * LANES, value)


@inline
def _write_samples(
    samples: Pointer,
    count: int,
    first: int,
    dilation: int,
    left: int,
    bias: Floats1,
    addend: Floats2,
    second_addend: Floats2,
    out: Floats2,
) -> None:
    """Store a vector of columns in each of `count` rows, and leave what was stored in `samples`."""
    width, biases = out.shape[1] - left, load(start(bias) + left)
    for i in range(count):
        time, value = first + i * dilation, load(samples + i * LANES) + biases
        if len(addend):
            value += load_first(row(addend, time) + left, width, 0.0)
        if len(second_addend):
            value += load_first(row(second_addend, time) + left, width, 0.0)
        store_first(row(out, time) + left, width, value)
        store(samples + i * LANES, value)


@Kernel
def _convolve(
    job: Job,
    scratch: Floats1,
    x: Floats2,
    parameters: Floats2,
    activation: Int,
    format: Int,
    weights: Floats3,
    bias: Floats1,
    addend: Floats2,
    second_addend: Floats2,
    out: Floats2,
    stats: Floats3,
    tiling: Int,
    points: Int,
    planes: Int,
    outputs: Int,
    dilation: Int,
    pad: Int,
    block_rows: Int,
    slab_panels: Int,
) -> None:
    panels, channels = len(weights), x.shape[1]
    slabs, stride, overlap = ceil_div(panels, slab_panels), outputs * dilation, points - outputs
    vectors, most_tiles = ceil_div(channels, LANES), block_rows // outputs
    pitch, plane_pitch = _pitches(vectors, format, most_tiles)
    samples = start(scratch)  # [vectors, points, LANES]
    spectra = samples + vectors * points * LANES  # one tile's [vectors, planes, LANES]
    products = spectra + vectors * planes * LANES  # [tiles, planes, LANES]
    factors = products + most_tiles * planes * LANES  # [planes, tiles, words], each plane with its scales
    scales = factors + most_tiles * pitch
    task = parallel.first_task(job)
    while task >= 0:
        block, first_panel = task // slabs, task % slabs * slab_panels
        top, bottom = block * block_rows, min(block * block_rows + block_rows, len(out))

        tiles = 0
        for phase in range(top, top + dilation):
            for first in range(phase, bottom, stride):
                kept = 0 if first == phase else overlap
                time = first + kept * dilation - pad
                following = first + stride + overlap * dilation if first + stride < bottom else phase + 1
                for v in range(vectors):
                    line = samples + v * points * LANES
                    for i in range(kept):
                        store(line + i * LANES, load(line + (outputs + i) * LANES))
                    fresh, count = line + kept * LANES, points - kept
                    _read_samples(
                        x, v * LANES, time, dilation, count, following - pad, parameters, activation, fresh
                    )
                    transform(2 * tiling, line, spectra + v * planes * LANES, LANES)
                tile = factors + tiles * pitch
                if format == WeightFormat.FLOAT32:
                    for plane in range(planes):
                        for v in range(vectors):
                            value = load(spectra + (v * planes + plane) * LANES)
                            store(tile + (plane * plane_pitch + v * LANES), value)
                else:
                    round_planes(
                        format, spectra, planes, vectors, tile, plane_pitch, scales + 2 * tiles, plane_pitch
                    )
                tiles += 1

        share, step = ceil_div(bottom - top, planes * ceil_div(tiles, TILE_ROWS)), fetch_step(tiles)
        for panel in range(first_panel, min(first_panel + slab_panels, panels)):
            left, fetched = panel * LANES, top
            for plane in range(planes):
                kind, b = (
                    plane_format(format, plane),
                    row(weights[panel], plane_start(format, plane, channels)),
                )
                words, ahead = (
                    plane_words(kind, channels),
                    row(weights[panel], plane_start(format, plane + 1, channels)),
                )
                a, units = factors + plane * plane_pitch, scales + plane * plane_pitch
                for r in range(0, tiles, TILE_ROWS):
                    # This panel's rows of the result arrive meanwhile. Larger bursts would be dropped.
                    for time in range(fetched, min(fetched + share, bottom)):
                        prefetch_vector(row(out, time) + left)
                        if len(addend):
                            prefetch_vector(row(addend, time) + left)
                        if len(second_addend):
                            prefetch_vector(row(second_addend, time) + left)
                    few, c = min(TILE_ROWS, tiles - r), products + (r * planes + plane) * LANES
                    multiply_tile(
                        kind,
                        a + r * pitch,
                        pitch,
                        few,
                        units + 2 * r,
                        words,
                        b,
                        c,
                        planes * LANES,
                        ahead,
                        step,
                    )
                    fetched, ahead = fetched + share, ahead + words * step

            tile = products
            for phase in range(top, top + dilation):
                for first in range(phase, bottom, stride):
                    transform(2 * tiling + 1, tile, samples, LANES)
                    count = min(outputs, ceil_div(bottom - first, dilation))
                    _write_samples(samples, count, first, dilation, left, bias, addend, second_addend, out)
                    if len(stats):
                        sums = row(stats, block) + left
                        add_row_stats(samples, LANES, count, LANES, sums, stats.shape[2], first == top)
                    tile = tile + planes * LANES
        task = parallel.next_task(job)


@inline
def _pitches(vectors: int, format: int, tiles: int) -> tuple[int, int]:
    """The strides of a tile and of a plane. An odd number of cache lines avoids cache conflicts."""
    pitch = (ceil_div(vectors * LANES // plane_format(format, 0), LINE_FLOATS) | 1) * LINE_FLOATS
    return pitch, (ceil_div(tiles * (pitch + 2), LINE_FLOATS) | 1) * LINE_FLOATS


@dataclass
class SignalConv:
    """conv(channelwise(x)) + addends on [1, channels, time], and its moments if asked."""

    direct: Conv[Dense]  # serves the lengths that are too short for tiles
    planes: PlaneWeights | None  # None if it always goes the direct way
    activation: Activation = Activation.IDENTITY
    with_moments: bool = False
    reusable_addend: int | None = None  # the index of an addend that the result may overwrite

    def __call__(
        self, x: Floats, addends: tuple[Floats, ...] = (), **parameters: Floats
    ) -> Floats | tuple[Floats, Floats]:
        weights, geometry = self.direct.dense.weights, self.direct.geometry
        (taps,), (dilation,), ((before, after),) = (
            geometry.kernel,
            geometry.dilations,
            geometry.padding(x.shape[2:]),
        )
        channels, length = weights.depth // taps, x.shape[2] + before + after - (taps - 1) * dilation
        # Whatever is irregular goes the direct way too, which broadcasts or says what does not fit.
        regular = x.shape[1] == channels and all(
            each.shape == (1, weights.columns, length) for each in addends
        )
        sizes = dilation, length, channels, weights.columns, weights.format
        if regular and self.planes and (tiling := best_tiling(self.planes.tilings, taps, *sizes)):
            return self.by_tiles(tiling, x, addends, table(channels, **parameters), before, length)
        if parameters or self.activation != Activation.IDENTITY:
            x = channelwise(x, self.activation, **parameters)
        result = self.direct(x, *addends[:1])
        for addend in addends[1:]:
            broadcast(result.shape, addend.shape)
            result = result + addend
        return (result, moments(result)) if self.with_moments else result

    def by_tiles(
        self,
        tiling: Tiling,
        x: Floats,
        addends: tuple[Floats, ...],
        parameters: Floats,
        pad: int,
        length: int,
    ) -> Floats | tuple[Floats, Floats]:
        assert self.planes
        dense, geometry = self.direct.dense, self.direct.geometry
        (taps,), (dilation,), columns = geometry.kernel, geometry.dilations, dense.weights.columns
        weights, format, outputs = self.planes(tiling), self.planes.format(tiling), tiling.outputs(taps)
        tiles = _block_groups(ceil_div(length, outputs * dilation), dilation) * dilation
        rows, panels, vectors = tiles * outputs, len(weights), ceil_div(x.shape[1], LANES)
        blocks = ceil_div(length, rows)
        slab_panels = ceil_div(panels, ceil_div(threads.share(), blocks))
        scratch = (vectors * (tiling.points + tiling.planes) + tiles * tiling.planes) * LANES
        scratch += tiling.planes * _pitches(vectors, format, tiles)[1]
        reused = None if self.reusable_addend is None else addends[self.reusable_addend][0].T
        out = reused if reused is not None and reused.flags.c_contiguous else buffers.empty(length, columns)
        stats = new_stats(length, rows, columns) if self.with_moments else NO_STATS
        first, second = [*(as_rows(addend[0].T) for addend in addends), NOTHING, NOTHING][:2]
        parallel.run(
            _convolve,
            blocks * ceil_div(panels, slab_panels),
            scratch,
            *(as_rows(x[0].T), parameters, self.activation, format, weights, dense.bias, first, second),
            *(out, stats, TILINGS.index(tiling), tiling.points, tiling.planes, outputs, dilation, pad),
            *(rows, slab_panels),
        )
        if self.with_moments:
            return out.T[None], merge(stats, rows, length, columns)
        return out.T[None]


def _block_groups(groups: int, dilation: int) -> int:
    """The groups in a block, where a group is one tile of each dilation phase.

    It ignores the thread count, so that the moments round the same way on any number of cores.
    """
    blocks = ceil_div(groups, max(1, BLOCK_TILES // dilation))
    return ceil_div(groups, blocks if blocks == 1 else ceil_div(blocks, 2) * 2)
