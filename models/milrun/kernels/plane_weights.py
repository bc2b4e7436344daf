"""A convolution's weights, mapped from taps to a tiling's planes.

That is done on every call: to keep the planes would double a vocoder's memory, and tie it to one tiling.
"""

import numpy as np

from milrun import buffers
from milrun.buffers import Floats
from milrun.kernels import integers, parallel
from milrun.kernels.dot_products import arrange_bytes
from milrun.kernels.integers import WeightFormat, load_of_pairs, plane_format, store_pairs, store_quads
from milrun.kernels.jit import Floats1, Floats2, Floats3, Int, Job, Kernel
from milrun.kernels.language import inline
from milrun.kernels.simd import LANES, clear, load, nearest_whole, prefetch_vector, row, splat, start, store
from milrun.kernels.tilings import Tiling, weight_map
from milrun.kernels.weights import SCALE_ROWS, PackedWeights
from milrun.sizes import ceil_div

CHUNK_CHANNELS = 16  # of each tap, so that all taps stay in the first-level cache


@inline
def plane_words(format: int, channels: int) -> int:
    """The rows of a panel that one plane's weights take. Bytes come in whole chunks."""
    if format == WeightFormat.INT8:
        return ceil_div(channels, CHUNK_CHANNELS) * (CHUNK_CHANNELS // 4)
    return ceil_div(channels, format)


@inline
def plane_start(format: int, plane: int, channels: int) -> int:
    """The row of a mapped panel at which a plane starts. A plane of integers is followed by its scales."""
    if format == WeightFormat.FLOAT32 or plane == 0:
        return plane * channels
    return ceil_div(channels, 2) + (plane - 1) * plane_words(format, channels) + plane * SCALE_ROWS


@Kernel
def _map_floats(job: Job, scratch: Floats1, matrix: Floats2, weights: Floats3, out: Floats3) -> None:
    planes, taps = matrix.shape
    size = weights.shape[1] // taps * LANES
    panel = parallel.first_task(job)
    while panel >= 0:
        source = row(weights, panel)
        for first in range(0, size, CHUNK_CHANNELS * LANES):
            for plane in range(planes):
                factors, target = row(matrix, plane), row(out, panel) + plane * size
                for i in range(first, min(first + CHUNK_CHANNELS * LANES, size), LANES):
                    total = load(source + i) * factors[0]
                    for tap in range(1, taps):
                        total += load(source + (tap * size + i)) * factors[tap]
                    store(target + i, total)
        panel = parallel.next_task(job)


@Kernel
def _map_integers(
    job: Job, scratch: Floats1, matrix: Floats2, weights: Floats3, units: Floats2, format: Int, out: Floats3
) -> None:
    planes, taps = matrix.shape
    pairs = (weights.shape[1] - SCALE_ROWS) // taps
    scales, chunk = start(scratch), start(scratch) + planes * LANES
    panel = parallel.first_task(job)
    while panel >= 0:
        source = row(weights, panel)
        for plane in range(planes):
            unit = load(row(units, plane) + panel * LANES)
            end = row(out[panel], plane_start(format, plane + 1, 2 * pairs) - SCALE_ROWS)
            store(scales + plane * LANES, load(source + taps * pairs * LANES) / unit)
            store(end, unit)
            store(end + LANES, 0.0)
        for first in range(0, 2 * pairs, CHUNK_CHANNELS):
            count = min(CHUNK_CHANNELS, 2 * pairs - first)
            if count < CHUNK_CHANNELS:
                clear(chunk, taps * CHUNK_CHANNELS * LANES)
            for tap in range(taps):
                for i in range(0, count, 2):
                    given = source + (tap * pairs + (first + i) // 2) * LANES
                    wanted = chunk + (tap * CHUNK_CHANNELS + i) * LANES
                    prefetch_vector(given + CHUNK_CHANNELS * LANES)
                    store(wanted, load_of_pairs(given, False))
                    store(wanted + LANES, load_of_pairs(given, True))
            for plane in range(planes):
                factors, scale = row(matrix, plane), load(scales + plane * LANES)
                target = row(out[panel], plane_start(format, plane, 2 * pairs))
                in_shorts = plane_format(format, plane) == WeightFormat.INT16
                for i in range(0, count if in_shorts else CHUNK_CHANNELS, 4):
                    a = b = c = d = splat(0.0)
                    for tap in range(taps):
                        given, factor = chunk + (tap * CHUNK_CHANNELS + i) * LANES, factors[tap]
                        a, b = a + load(given) * factor, b + load(given + LANES) * factor
                        c, d = c + load(given + 2 * LANES) * factor, d + load(given + 3 * LANES) * factor
                    if in_shorts:
                        wanted = target + (first + i) // 2 * LANES
                        store_pairs(wanted, a * scale, b * scale)
                        if i + 2 < count:
                            store_pairs(wanted + LANES, c * scale, d * scale)
                    else:
                        a, b = nearest_whole(a * scale), nearest_whole(b * scale)
                        c, d = nearest_whole(c * scale), nearest_whole(d * scale)
                        store_quads(target + (first + i) // 4 * LANES, a, b, c, d)
                        sums = target + (plane_words(format, 2 * pairs) + 1) * LANES
                        store(sums, load(sums) + ((a + b) + (c + d)))
                if not in_shorts:
                    arrange_bytes(target + first // 4 * LANES, CHUNK_CHANNELS // 4)
        panel = parallel.next_task(job)


class PlaneWeights:
    """Transforms a filter's taps to a tiling's planes.

    Float taps give float planes, and int16 taps give integer planes no narrower than `narrowest`.
    """

    def __init__(
        self, weights: PackedWeights, taps: int, narrowest: WeightFormat, tilings: tuple[Tiling, ...]
    ) -> None:
        self._weights, self._taps, self._narrowest = weights, taps, narrowest
        self.tilings = tilings
        self._maps = {each.points: weight_map(each, taps) for each in tilings}
        rounded = [each for each in tilings if self.format(each) is not WeightFormat.FLOAT32]
        self._units = {each.points: self._find_scales(each) for each in rounded}

    def format(self, tiling: Tiling) -> WeightFormat:
        """Choose the planes' format.

        Winograd transforms magnify rounding too much for int8, while Fourier transforms, being orthogonal, do
        not.
        """
        if self._weights.format is WeightFormat.FLOAT32 or tiling.is_winograd:
            return self._weights.format
        return self._narrowest

    def __call__(self, tiling: Tiling) -> Floats:
        """Return the transformed weights as [panels, rows, LANES], one plane after another."""
        panels, matrix, format = self._weights.panels, self._maps[tiling.points], self.format(tiling)
        out = buffers.empty(
            len(panels), plane_start(format, len(matrix), self._weights.depth // self._taps), LANES
        )
        if format is WeightFormat.FLOAT32:
            parallel.run(_map_floats, len(panels), 0, matrix, panels, out)
        else:
            scratch = (tiling.planes + self._taps * CHUNK_CHANNELS) * LANES
            units = self._units[tiling.points]
            parallel.run(_map_integers, len(panels), scratch, matrix, panels, units, format, out)
        return out

    def _find_scales(self, tiling: Tiling) -> Floats:
        """Find the quantisation scales, [planes, columns], at which no weight and no sum overflows."""
        units = []
        in_shorts = [
            [plane_format(self.format(tiling), i) == WeightFormat.INT16] for i in range(tiling.planes)
        ]
        for panel in self._weights.panels:
            words = panel[:-SCALE_ROWS].view(np.int32).reshape(self._taps, -1, LANES).mT.copy()
            taps = words.view(np.int16).astype(np.float32).reshape(self._taps, -1)
            planes = (self._maps[tiling.points] @ taps).reshape(tiling.planes, LANES, -1)
            lengths = np.sqrt(np.vecdot(planes, planes)) / integers.SAFE_INT16_NORM
            peaks = np.maximum(planes.max(axis=2), -planes.min(axis=2)) / integers.INT8_MAX
            sizes = np.where(in_shorts, lengths, peaks)
            units.append(np.maximum(sizes, integers.SMALLEST_SCALE) * panel[-SCALE_ROWS])
        joined: Floats = np.concatenate(units, axis=1, dtype=np.float32)
        return joined.clip(min=integers.SMALLEST_SCALE)
