"""At which ticks of a segment a sound is heard, so that an event has its own edges."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sonant.sound.networks import probabilities
from sonant.sound.segments import FOCUS_TICKS, TAIL_DB, HeardSegment

_REACHES = (2, 9)  # in ticks, to either side
_RANGE_DB = 40
_MEETING_TICKS = 2
_NEAR_TICKS = 10  # of a neighbour, which show what its sound is like
_BAND_RANGE_DB, _UNLIKE_DB = 65, 20
_FLOOR_QUANTILE = 0.2
_CHANGE_COLUMNS = 3 + 3 + 2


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
        floor = np.quantile(np.concatenate([each.spectra for each in parts]), _FLOOR_QUANTILE, axis=0)
        columns += list(_resemblance(segment, segment, floor).T)
        self._against_before = _changes(segment, before, floor, 1)
        self._against_after = _changes(segment, after, floor, -1)
        self._columns = np.column_stack(
            [*np.broadcast_arrays(*columns), self._against_before, self._against_after]
        )
        self._likeness = np.array([_likeness(segment, each) for each in (before, after)])
        # What stands out in a neighbour can only reach this segment if it does so where the two meet.
        self._meeting = np.array(
            [
                before.salience[-_MEETING_TICKS:].max() if before else 0,
                after.salience[:_MEETING_TICKS].max() if after else 0,
            ]
        )
        self._is_audible = segment.levels > -np.inf
        self._is_loud = levels[own] > -TAIL_DB

    def inputs(self, front: float, back: float, earlier: float, later: float) -> NDArray[np.float64]:
        """For a label with these probabilities in the segment's two layers, and in its two neighbours."""
        label = [front, back, earlier, later, *_logit(np.array([front + back, earlier, later]))]
        label += [*self._likeness, *self._likeness * [earlier - 0.5, later - 0.5]]
        label += [*self._meeting * [earlier, later]]
        # If a neighbour holds the sound, it ends where the ticks cease to be like that neighbour's.
        before, after = self._against_before, self._against_after
        witnessed = before * earlier, after * later, (before - after) * (earlier - later)
        return np.column_stack([self._columns, *witnessed, np.tile(label, (len(self._columns), 1))])

    def heard(self, front: float, back: float, earlier: float, later: float) -> NDArray[np.float64]:
        """The label's probability at each tick."""
        is_possible = self._is_loud if front > back else self._is_audible
        return probabilities("edges", self.inputs(front, back, earlier, later))[:, 1] * is_possible


def _changes(
    segment: HeardSegment, neighbour: HeardSegment | None, floor: NDArray[Any], direction: int
) -> NDArray[Any]:
    """How far each tick's bands lie below a neighbour's, above them, and from its most similar tick.

    The least of each from there on follows, and then the tick's `_resemblance` to the neighbour.
    A sound that has ended leaves bands below, which one that is only drowned out does not.
    """
    if neighbour is None:
        return np.zeros((len(segment.spectra), _CHANGE_COLUMNS))
    least = segment.spectra.max() - _BAND_RANGE_DB
    own = np.maximum(segment.spectra[::direction], least)
    near = np.maximum(neighbour.spectra[::direction][-_NEAR_TICKS:], least)
    gaps = np.median(near, axis=0) - own, own - near.max(axis=0)
    below, above = (each.clip(0, _UNLIKE_DB).mean(axis=1) for each in gaps)
    apart = np.abs(own[:, None] - near).clip(max=_UNLIKE_DB).mean(axis=2).min(axis=1)
    changes = np.log1p(np.column_stack([below, above, apart]))
    lasting = np.minimum.accumulate(changes[::-1])[::-1]  # a pause does not end a sound
    return np.hstack([changes[::direction], lasting[::direction], _resemblance(segment, neighbour, floor)])


def _resemblance(segment: HeardSegment, other: HeardSegment, floor: NDArray[Any]) -> NDArray[Any]:
    """How much each tick has of what stands out in the other segment, by shape and by size."""
    own, others = ((each.spectra - floor).clip(0, _RANGE_DB) for each in (segment, other))
    shape = other.salience**2 @ others / (other.salience @ other.salience + 0.1)
    size = np.linalg.norm(shape) + 1
    along = own @ shape / size
    return np.column_stack([along / (np.linalg.norm(own, axis=1) + 1), (along / size).clip(max=2)])


def _likeness(one: HeardSegment, other: HeardSegment | None) -> float:
    """Where two neighbours hold the same sound, each bears witness for the other."""
    if other is None or one.vector is None or other.vector is None:
        return 0
    return max(float(one.vector @ other.vector), 0) ** 2


def _logit(shares: Any) -> Any:
    return np.log((shares + 0.005) / (1.005 - shares))
