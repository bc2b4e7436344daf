"""Rows in the exact order of their scores, found by reading a quarter of the bytes.

A row's 8-bit code gives a ceiling on its score. Only rows whose ceiling leaves them a chance of being next
are scored in float32.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from sonant.index.stored.segment import Segment
from sonant.sound.results import Vector

STRUCK = -np.inf

# Below this, scoring every row is quicker than loading the kernel.
DIRECT_ROWS = 20_000
_FIRST_BATCH_ROWS = 64
_GROUPS_PER_ROW = 16
_BLOCK_ROWS = 1024


class Ranking:
    def __init__(
        self, segments: Sequence[Segment], query: Vector, bonuses: NDArray[np.float32] | None
    ) -> None:
        """`bonuses` has a number to add to each row's cosine, which may be STRUCK."""
        self._bonuses = bonuses
        self._segments = segments
        self._query = query
        self._firsts = np.cumsum([0, *(segment.entry.rows for segment in segments)])
        if self._firsts[-1] > DIRECT_ROWS:
            from milrun import quantized_matvec

            self._ceilings = quantized_matvec(((each["codes"], each["scales"]) for each in segments), query)
            if bonuses is not None:
                self._ceilings += bonuses
        else:
            self._ceilings = self._scores(np.arange(self._firsts[-1]))

    def ceilings(self, place: int) -> NDArray[np.float32]:
        """The ceilings of one segment's rows. A row whose ceiling is set to STRUCK leaves the ranking."""
        return self._ceilings[self._firsts[place] : self._firsts[place + 1]]

    def __iter__(self) -> Iterator[tuple[int, int]]:
        """A segment's place and a row in it, best first. The caller strikes each in turn."""
        ceilings, count = self._ceilings, _FIRST_BATCH_ROWS
        while True:
            floor = self._floor(count)
            rows = np.flatnonzero(ceilings > STRUCK if floor == STRUCK else ceilings >= floor)
            ceilings[rows] = scores = self._scores(rows)
            sure = rows[np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= floor)]]
            for row in sure.tolist():
                if ceilings[row] > STRUCK:
                    place = int(self._firsts.searchsorted(row, "right")) - 1
                    yield place, row - int(self._firsts[place])
            if floor == STRUCK:
                return
            count *= 4

    def _floor(self, count: int) -> float:
        """A ceiling that about `count` rows reach, or STRUCK for all that are left."""
        groups = _GROUPS_PER_ROW * count
        if groups < len(self._ceilings):  # the best of each group will do, and spares copying them all
            tops = self._ceilings[: len(self._ceilings) // groups * groups].reshape(-1, groups).max(axis=0)
        else:
            tops = self._ceilings
        return float(np.partition(tops, -count)[-count]) if count < len(tops) else STRUCK

    def _scores(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        scores, cuts = np.empty(len(rows), np.float32), rows.searchsorted(self._firsts)
        for place in np.flatnonzero(np.diff(cuts)).tolist():
            vectors = self._segments[place]["vectors"]
            for first in range(cuts[place], cuts[place + 1], _BLOCK_ROWS):
                block = slice(first, min(first + _BLOCK_ROWS, cuts[place + 1]))
                scores[block] = np.vecdot(vectors[rows[block] - self._firsts[place]], self._query)
        return scores if self._bonuses is None else scores + self._bonuses[rows]
