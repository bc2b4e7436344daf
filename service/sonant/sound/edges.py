"""At which ticks of a segment a sound is heard, so that an event has its own edges."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sonant.sound.networks import probabilities
from sonant.sound.segments import FOCUS_TICKS, TAIL_DB, HeardSegment

_REACHES = (2, 9)  # in ticks, to either side
_RANGE_DB = 40


class Contour:
    """How a segment's ticks rise and fall, whatever the label."""

    def __init__(
        self, before: HeardSegment | None, segment: HeardSegment, after: HeardSegment | None
    ) -> None:
        parts = [each for each in (before, segment, after) if each]
        levels = np.concatenate([each.levels for each in parts]) - segment.levels.max()
        levels, salience = (
            levels.clip(-_RANGE_DB, _RANGE_DB),
            np.concatenate([each.salience for each in parts]),
        )
        own = np.arange(segment.start, segment.end) - parts[0].start
        stands_out, place = segment.salience, np.arange(len(own)).clip(max=FOCUS_TICKS)
        columns: list[Any] = [levels[own], levels[own] - np.median(levels[own]), levels[: own[-1] + 1].max()]
        columns += [stands_out, _logit(stands_out), stands_out.mean(), stands_out.max(), place, place[::-1]]
        for direction in (1, -1):  # whether the tick's sound runs on into the neighbouring segment
            columns += [
                each.accumulate(stands_out[::direction])[::direction] for each in (np.minimum, np.maximum)
            ]
        for values, least in ((levels, -_RANGE_DB), (salience, 0)):
            for reach in _REACHES:
                peaks = sliding_window_view(np.pad(values, reach, constant_values=least), reach).max(axis=1)
                columns += [peaks[own], peaks[own + reach + 1]]
        self._columns = np.column_stack(np.broadcast_arrays(*columns))
        self._likeness = np.array([_likeness(segment, each) for each in (before, after)])
        self._is_audible = segment.levels > -np.inf
        self._is_loud = levels[own] > -TAIL_DB

    def inputs(self, front: float, back: float, earlier: float, later: float) -> NDArray[np.float64]:
        """For a label with these probabilities in the segment's two layers, and in its two neighbours."""
        label = [front, back, earlier, later, *_logit(np.array([front + back, earlier, later]))]
        label += [*self._likeness, *self._likeness * [earlier - 0.5, later - 0.5]]
        return np.column_stack([self._columns, np.tile(label, (len(self._columns), 1))])

    def heard(self, front: float, back: float, earlier: float, later: float) -> NDArray[np.float64]:
        """The label's probability at each tick."""
        is_possible = self._is_loud if front > back else self._is_audible
        return probabilities("edges", self.inputs(front, back, earlier, later))[:, 1] * is_possible


def _likeness(one: HeardSegment, other: HeardSegment | None) -> float:
    """Where two neighbours hold the same sound, each bears witness for the other."""
    if other is None or one.vector is None or other.vector is None:
        return 0
    return max(float(one.vector @ other.vector), 0) ** 2


def _logit(shares: Any) -> Any:
    return np.log((shares + 0.005) / (1.005 - shares))
