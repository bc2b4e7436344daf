"""Cutting a recording where its sound changes, so that the model hears one thing at a time.

The model costs the same for a second as for ten, and names a mixture by its loudest part. So a cheap pass
over the spectrogram chooses a few cuts that matter, and passes over what is only the noise floor.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sonant.sound.features import FRAMES, FULL_SCALE_POWER, Spectrogram, decibels
from sonant.sound.results import Vector

TICKS_PER_SECOND = 10
_FRAMES_PER_TICK = 10
_BANDS = 16

_SHORTEST_TICKS, _LONGEST_TICKS = 10, 100
_PLAN_TICKS = 400  # how much is cut at a time
_TICKS_PER_HEARING = 25  # on average, at the least: this bounds the cost
_CUT_PENALTY = 12.0  # in log-likelihood per band
_STEADY_VARIANCE_DB2 = 4.0

_SILENT_DB = -90  # all levels are RMS against full scale
_FAINT_DB = -47
_ABOVE_FLOOR_DB = 10
_LEAK_DB = 30
_FLOOR_PLANS = 3
_HEARD_AT_DB = -18


@dataclass(frozen=True, eq=False)
class _Span:
    start: int
    """In ticks."""
    levels: NDArray[np.float32]
    """The level of each tick in dB, or minus infinity where nothing rises above a faint noise floor."""

    @property
    def end(self) -> int:
        return self.start + len(self.levels)


@dataclass(frozen=True, eq=False)
class HeardSegment(_Span):
    vector: Vector | None
    """The segment's embedding, or None if there was nothing to hear."""


@dataclass(frozen=True, eq=False)
class Segment(_Span):
    power: Spectrogram

    @property
    def is_audible(self) -> bool:
        return bool(self.levels.max() > -np.inf)

    def features(self) -> Spectrogram:
        """The model's input: the segment at one loudness, whatever the gain, repeated to fill it."""
        gain = 10 ** ((_HEARD_AT_DB - self.levels.max()) / 10)
        return np.resize(decibels(self.power * gain), (FRAMES, self.power.shape[1]))


def segments(power: Iterable[Spectrogram]) -> Iterator[Segment | None]:
    """Segments that cover the stream, in order, and None for each piece that is only held."""
    floors: deque[NDArray[Any]] = deque(maxlen=_FLOOR_PLANS)
    held: list[Spectrogram] = []
    start = count = 0
    for piece in power:
        held.append(piece)
        count += len(piece)
        if count < _PLAN_TICKS * _FRAMES_PER_TICK:
            yield None
        else:
            frames = np.concatenate(held)
            # The last segment may go on, so it is cut again with what follows.
            *done, last = _plan(frames[: _PLAN_TICKS * _FRAMES_PER_TICK], start, floors)
            yield from done
            held, start = [frames[(last.start - start) * _FRAMES_PER_TICK :]], last.start
            count = len(held[0])
    if count:
        yield from _plan(np.concatenate(held), start, floors)


def _plan(frames: Spectrogram, start: int, floors: deque[NDArray[Any]]) -> list[Segment]:
    padded = np.pad(frames, [(0, -len(frames) % _FRAMES_PER_TICK), (0, 0)], mode="symmetric")
    ticks = padded.reshape(-1, _FRAMES_PER_TICK, frames.shape[1]).mean(axis=1) / FULL_SCALE_POWER
    bands = ticks.reshape(len(ticks), _BANDS, -1).sum(axis=2)
    levels, spectra = decibels(bands.sum(axis=1)), decibels(bands)

    if len(sounding := spectra[levels > _SILENT_DB]):
        floors.append(np.percentile(sounding, 5, axis=0))
    floor = np.min(floors, axis=0) if floors else 0
    # A band far below the rest holds only what leaks into it.
    bar = np.maximum(floor + _ABOVE_FLOOR_DB, levels[:, None] - _LEAK_DB)
    stands_out = (spectra > bar).any(axis=1) & (levels > _SILENT_DB)
    levels[~stands_out & (levels < _FAINT_DB)] = -np.inf

    costs = _costs(np.maximum(spectra, floor))
    penalty = _CUT_PENALTY
    while True:
        plan = [
            Segment(
                start + first, levels[first:end], frames[first * _FRAMES_PER_TICK : end * _FRAMES_PER_TICK]
            )
            for first, end in _cheapest_cuts(costs, penalty)
        ]
        if sum(each.is_audible for each in plan) <= len(ticks) // _TICKS_PER_HEARING + 1:
            return plan
        penalty *= 1.5


def _costs(spectra: Spectrogram) -> NDArray[np.float32]:
    """[end - 1, _LONGEST_TICKS - length]: how badly one Gaussian for each band fits the ticks before `end`.

    Variance counts as well as level, so a run of barks or of words is one sound, unlike the rain after it.
    """
    lengths = np.arange(_LONGEST_TICKS, 0, -1, dtype=np.float32)

    def means(values: Spectrogram) -> NDArray[np.float32]:
        sums = np.pad(values, [(_LONGEST_TICKS, 0), (0, 0)]).cumsum(axis=0)
        spans = sliding_window_view(sums, _LONGEST_TICKS + 1, axis=0)
        found: NDArray[np.float32] = (spans[..., -1:] - spans[..., :-1]) / lengths
        return found

    centred = spectra - spectra.mean(axis=0)
    variances = means(np.square(centred)) - np.square(means(centred))
    costs: NDArray[np.float32] = np.log(variances + _STEADY_VARIANCE_DB2).mean(axis=1) * lengths
    costs[:, lengths < min(_SHORTEST_TICKS, len(spectra))] = np.inf
    return costs


def _cheapest_cuts(costs: NDArray[np.float32], penalty: float) -> list[tuple[int, int]]:
    """Optimal partitioning (Jackson et al. 2005): the spans whose costs and penalties add up to the least."""
    best = np.full(_LONGEST_TICKS + len(costs), np.inf)
    best[_LONGEST_TICKS - 1] = 0
    firsts = []
    for tick, row in enumerate(costs):
        totals = best[tick : tick + _LONGEST_TICKS] + row
        choice = int(totals.argmin())
        best[tick + _LONGEST_TICKS] = totals[choice] + penalty
        firsts.append(tick + 1 - _LONGEST_TICKS + choice)
    spans, end = [], len(costs)
    while end:
        spans.append((firsts[end - 1], end))
        end = firsts[end - 1]
    return spans[::-1]
