"""A page of hits: one for each moment, one for identical files, and room for more than one file."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sonant.index.results import Hit
from sonant.index.searching.filters import Filters
from sonant.index.searching.moments import take_moment
from sonant.index.searching.ranking import STRUCK, Ranking
from sonant.index.stored.snapshot import Snapshot
from sonant.sound.results import Vector

_FILES_PER_PAGE = 3
"""At the least, if that many have hits."""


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
    """Best first, with at most `share` from a file. When those run out, the rest."""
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
            start, end = take_moment(segment, rows, row, query, ceilings)
            yield _Moment(content, start, end, score, float(segment["duration"][file]))
            taken[content] = taken.get(content, 0) + 1
            if is_rationed and taken[content] == share:
                set_aside.append((ceilings[rows], ceilings[rows].copy()))
                ceilings[rows] = STRUCK
        for ceilings, earlier in set_aside:
            ceilings[:] = earlier


def _paths(snapshot: Snapshot, contents: set[int], filters: Filters) -> dict[int, list[str]]:
    """For each content, the files that have it and pass the filters, in order."""
    paths: dict[int, list[str]] = {content: [] for content in contents}
    wanted = np.isin(snapshot.column("content"), np.array(list(contents), np.uint64))
    for segment, files in snapshot.where(wanted):
        for file in files if filters.pass_all else files[filters.passing(segment)[files]]:
            paths[int(segment["content"][file])].append(segment.path(file))
    return {content: sorted(each) for content, each in paths.items()}
