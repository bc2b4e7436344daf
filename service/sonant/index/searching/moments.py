"""The moments that sound most like a vector: one for each stretch, and one for identical files."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sonant import limits
from sonant.index.searching.ranking import STRUCK, Ranking
from sonant.index.stored.segment import Segment
from sonant.index.stored.snapshot import Snapshot
from sonant.sound.results import Vector

_STEADY_SPREAD = 0.1  # how far scores wander within one steady sound, such as rain
_BACKGROUND_SAMPLE_WINDOWS = 32
_TOUCHING_SECONDS = 1e-6


class Moment(NamedTuple):
    """A stretch of a file, with the vector of its best window."""

    file: int
    start: float
    end: float
    vector: Vector


def best_moments(
    snapshot: Snapshot, query: Vector, bonuses: NDArray[np.float32], share: int
) -> Iterator[Moment]:
    """The moments, best first, with at most `share` from each file until those run out.

    Each file's bonus is added to its cosines, and one of STRUCK leaves it out.
    """
    segments, firsts, of_rows = snapshot.segments, snapshot.first_files, None
    if bonuses.any():
        counts, places = np.diff(firsts), np.arange(len(segments))
        is_used = np.zeros(len(segments), bool)
        is_used[places.repeat(counts)[bonuses > STRUCK]] = True
        of_rows = bonuses.repeat(snapshot.column("windows") * is_used.repeat(counts))
        segments, firsts = [segments[place] for place in places[is_used]], firsts[places[is_used]]
    ranking = Ranking(segments, query, of_rows)

    chosen: dict[int, tuple[int, int]] = {}  # of identical files, the one whose rows stand for them all
    taken: dict[int, int] = {}
    set_aside: list[tuple[NDArray[np.float32], NDArray[np.float32]]] = []
    for is_rationed in True, False:
        for place, row in ranking:
            segment, ceilings = segments[place], ranking.ceilings(place)
            file = segment.file_of(row)
            rows, content = segment.rows_of(file), int(segment["content"][file])
            if chosen.setdefault(content, (place, file)) != (place, file):
                ceilings[rows] = STRUCK
                continue
            start, end = _take_moment(segment, rows, row, query, ceilings)
            yield Moment(int(firsts[place]) + file, start, end, segment["vectors"][row])
            taken[content] = taken.get(content, 0) + 1
            if is_rationed and taken[content] == share:
                set_aside.append((ceilings[rows], ceilings[rows].copy()))
                ceilings[rows] = STRUCK
        for ceilings, earlier in set_aside:
            ceilings[:] = earlier


def moment_at(snapshot: Snapshot, file: int, start: float, end: float) -> Moment:
    """A given stretch of a file, cut to its length and to what can be played."""
    place, number = snapshot.place_of(file)
    segment = snapshot.segments[place]
    rows = segment.rows_of(number)
    end = min(end, start + limits.MAX_EXCERPT_SECONDS, float(segment["duration"][number]))
    row = rows.start + int(segment["start"][rows].searchsorted(start, "right")) - 1
    return Moment(file, start, end, segment["vectors"][row])


def _take_moment(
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
        stops = ((ceilings[block] == STRUCK) | (np.vecdot(vectors[block], query) < level)).nonzero()[0]
        if len(stops):
            return reach + int(stops[0])
        reach = block.stop
    return len(vectors)
