"""A page of hits: one for each moment, one for identical files, and room for more than one file."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sonant import limits
from sonant.index.results import Hit
from sonant.index.searching.query import Filters
from sonant.index.searching.ranking import STRUCK, Ranking
from sonant.index.stored.segment import Segment
from sonant.index.stored.snapshot import Snapshot
from sonant.sound.results import Vector

_FILES_PER_PAGE = 3  # at the least, if that many have hits
_STEADY_SPREAD = 0.1  # how far scores wander within one steady sound, such as rain
_BACKGROUND_SAMPLE_WINDOWS = 32
_TOUCHING_SECONDS = 1e-6


class _Moment(NamedTuple):
    content: int
    start: float
    end: float
    score: float
    duration: float


def find_hits(snapshot: Snapshot, query: Vector, limit: int, filters: Filters) -> list[Hit]:
    """The best moments for a unit query."""
    moments = _moments(snapshot, query, filters, share=max(1, limit // _FILES_PER_PAGE))
    page = sorted(itertools.islice(moments, limit), key=lambda moment: -moment.score)
    paths = _paths(snapshot, {moment.content for moment in page}, filters)
    return [
        Hit(paths[content][0], start, end, score, duration, tuple(paths[content][1:]))
        for content, start, end, score, duration in page
    ]


def _moments(snapshot: Snapshot, query: Vector, filters: Filters, share: int) -> Iterator[_Moment]:
    """The moments, best first, with at most `share` from each file until those run out."""
    segments, passing = snapshot.segments, []
    if not filters.pass_all:
        masks = [(segment, filters.passing(segment)) for segment in segments]
        segments, passing = (
            [each for each, mask in masks if mask.any()],
            [mask for _, mask in masks if mask.any()],
        )
    ranking = Ranking(segments, query)
    for place, mask in enumerate(passing):
        ranking.ceilings(place)[np.repeat(~mask, segments[place]["windows"])] = STRUCK

    chosen: dict[int, tuple[int, int]] = {}  # of identical files, the one whose rows stand for them all
    taken: dict[int, int] = {}
    set_aside: list[tuple[NDArray[np.float32], NDArray[np.float32]]] = []
    for is_rationed in True, False:
        for place, row, score in ranking:
            segment, ceilings = segments[place], ranking.ceilings(place)
            file = segment.file_of(row)
            rows, content = segment.rows_of(file), int(segment["content"][file])
            if chosen.setdefault(content, (place, file)) != (place, file):
                ceilings[rows] = STRUCK
                continue
            start, end = _take_moment(segment, rows, row, query, ceilings)
            yield _Moment(content, start, end, score, float(segment["duration"][file]))
            taken[content] = taken.get(content, 0) + 1
            if is_rationed and taken[content] == share:
                set_aside.append((ceilings[rows], ceilings[rows].copy()))
                ceilings[rows] = STRUCK
        for ceilings, earlier in set_aside:
            ceilings[:] = earlier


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
        stops = np.flatnonzero((ceilings[block] == STRUCK) | (np.vecdot(vectors[block], query) < level))
        if len(stops):
            return reach + int(stops[0])
        reach = block.stop
    return len(vectors)


def _paths(snapshot: Snapshot, contents: set[int], filters: Filters) -> dict[int, list[str]]:
    """For each content, the files that have it and pass the filters, in order."""
    paths: dict[int, list[str]] = {content: [] for content in contents}
    wanted = np.isin(snapshot.column("content"), np.array(list(contents), np.uint64))
    for segment, files in snapshot.where(wanted):
        for file in files if filters.pass_all else files[filters.passing(segment)[files]]:
            paths[int(segment["content"][file])].append(segment.path(file))
    return {content: sorted(each) for content, each in paths.items()}
