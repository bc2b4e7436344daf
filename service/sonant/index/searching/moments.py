"""Growing a window that matches into the moment that it belongs to."""

import numpy as np
from numpy.typing import NDArray

from sonant import limits
from sonant.index.searching.ranking import STRUCK
from sonant.index.stored.segment import Segment
from sonant.sound.results import Vector

# How far scores wander within one steady sound, such as rain.
_STEADY_SPREAD = 0.1
_BACKGROUND_SAMPLE_WINDOWS = 32
_TOUCHING_SECONDS = 1e-6


def take_moment(
    segment: Segment, rows: slice, peak: int, query: Vector, ceilings: NDArray[np.float32]
) -> tuple[float, float]:
    """The start and end of the moment around a row of a file. What overlaps or touches it is struck.

    It reaches as far as scores stay nearer to its best than to the file's background.
    """
    vectors, start, end = (segment[name][rows] for name in ("vectors", "start", "end"))
    ceilings, peak = ceilings[rows], peak - rows.start
    first = last = peak
    if len(vectors) > 1:
        sample = np.sort(np.vecdot(vectors[:: -(-len(vectors) // _BACKGROUND_SAMPLE_WINDOWS)], query))
        best, background = float(np.vecdot(vectors[peak], query)), float(sample[(len(sample) - 1) // 4])
        level = best - max((best - background) / 2, _STEADY_SPREAD)
        first -= _reach(vectors[:peak][::-1], ceilings[:peak][::-1], query, level)
        last += _reach(vectors[peak + 1 :], ceilings[peak + 1 :], query, level)
    touching = (
        end.searchsorted(start[first] - _TOUCHING_SECONDS),
        start.searchsorted(end[last] + _TOUCHING_SECONDS),
    )
    ceilings[slice(*touching)] = STRUCK

    # A hit can always be played, so a longer moment is shown by a stretch that holds its best window.
    first += int(np.count_nonzero(end[peak] - start[first:peak] > limits.MAX_EXCERPT_SECONDS))
    last -= int(np.count_nonzero(end[peak + 1 : last + 1] - start[first] > limits.MAX_EXCERPT_SECONDS))
    return float(start[first]), float(end[last])


def _reach(vectors: Vector, ceilings: NDArray[np.float32], query: Vector, level: float) -> int:
    """How many of the first rows are free and score at least `level`."""
    reach = 0
    while reach < len(vectors):
        block = slice(reach, 2 * reach + 4)
        stops = np.flatnonzero((ceilings[block] == STRUCK) | (np.vecdot(vectors[block], query) < level))
        if len(stops):
            return reach + int(stops[0])
        reach = block.stop
    return len(vectors)
