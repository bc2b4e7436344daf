"""Cutting a stream of samples at its pauses into utterances, which the model hears one at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sonant.audio import Samples

SAMPLE_RATE = 16_000
TICK_SAMPLES = 320
TICKS_PER_SECOND = SAMPLE_RATE // TICK_SAMPLES

_BAND_EDGES = np.array([150, 450, 900, 1500, 2400, 4000]) // TICKS_PER_SECOND  # from Hz to bins
_TAPER = (np.hanning(TICK_SAMPLES) / TICK_SAMPLES).astype(np.float32)
_SMOOTHING_TICKS = 3
FLOOR_TICKS = 100
_ABOVE_FLOOR = 10 ** (9 / 10)  # steady noise wanders by less than 9 dB
_SILENT_POWER = 10 ** (-112 / 10)  # about that of the last of 16 bits

_MARGIN_TICKS = 15  # of a pause, on each side of an utterance: a word's edges may be under the floor
_ENDING_PAUSE_TICKS = 50  # ends an utterance of any length
_SENTENCE_PAUSE_TICKS, _SHORT_TICKS = 30, 100  # ends one that is no longer short
_LONGEST_TICKS = 1000
_CLEAR_PAUSE_TICKS, _CLEAR_PAUSE_DEPTH = 18, 10 ** (-25 / 10)  # no word can hide in such a pause
_OVERLAP_TICKS = 50  # on each side of a cut that is not in a clear pause


@dataclass(frozen=True, eq=False)
class Utterance:
    """A stretch of sound, which need not be speech."""

    start: float
    samples: Samples
    overlap: float = 0.0
    """How many of its last seconds are also the first of the next utterance."""
    is_cut_off: bool = False
    """Whether the recording ends with it, with no pause."""

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / SAMPLE_RATE


class Meter:
    """Finds the ticks in which any band rises above its own recent floor, whatever the recording's gain."""

    def __init__(self) -> None:
        self._powers = np.zeros((_SMOOTHING_TICKS - 1, len(_BAND_EDGES)), np.float32)
        self._smoothed = np.zeros((FLOOR_TICKS - 1, len(_BAND_EDGES)), np.float32)

    def measure(self, ticks: Samples) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """The power of each tick, and whether it is sounding."""
        bands = np.add.reduceat(np.square(np.abs(np.fft.rfft(ticks * _TAPER))), _BAND_EDGES, axis=1)
        powers = np.concatenate([self._powers, bands])
        smoothed = sliding_window_view(powers, _SMOOTHING_TICKS, axis=0).mean(axis=2)
        recent = np.concatenate([self._smoothed, smoothed])
        floors = sliding_window_view(recent, FLOOR_TICKS, axis=0).min(axis=2)
        self._powers, self._smoothed = powers[len(ticks) :], recent[len(ticks) :]
        return bands.sum(axis=1), (smoothed > np.maximum(floors * _ABOVE_FLOOR, _SILENT_POWER)).any(axis=1)


class Cutter:
    """Takes blocks of any size, and gives the same utterances. Silence and steady noise are left out."""

    def __init__(self) -> None:
        self.count = 0  # of the utterances so far
        self._meter = Meter()
        self._first = 0  # the tick at which all that is held starts
        self._samples: Samples = np.empty(0, np.float32)
        self._powers: list[float] = []
        self._sounding: list[bool] = []
        self._pause = 0  # how many of the last ticks are not sounding

    @property
    def position(self) -> float:
        """The time before which no utterance is still to start."""
        return self._first / TICKS_PER_SECOND

    def add(self, block: Samples) -> Iterator[Utterance]:
        self._samples = np.concatenate([self._samples, block])
        fresh = self._samples[len(self._sounding) * TICK_SAMPLES :]
        if not (count := len(fresh) // TICK_SAMPLES):
            return
        powers, sounding = self._meter.measure(fresh[: count * TICK_SAMPLES].reshape(count, -1))
        for power, is_sounding in zip(powers.tolist(), sounding.tolist(), strict=True):
            self._powers.append(power)
            self._sounding.append(is_sounding)
            self._pause = 0 if is_sounding else self._pause + 1
            held = len(self._sounding)
            if self._pause >= held:
                self._drop(max(held - _MARGIN_TICKS, 0))
            elif self._pause >= (_ENDING_PAUSE_TICKS if held < _SHORT_TICKS else _SENTENCE_PAUSE_TICKS):
                yield self._take(held - self._pause + _MARGIN_TICKS)
            elif held >= _LONGEST_TICKS:
                yield self._cut_short()

    def finish(self) -> Iterator[Utterance]:
        if self._pause < len(self._sounding) >= _SMOOTHING_TICKS:
            last = self._take(len(self._sounding) - self._pause + _MARGIN_TICKS)
            yield replace(last, is_cut_off=self._pause < _SMOOTHING_TICKS)

    def _cut_short(self) -> Utterance:
        """Cut in the longest clear pause. With none, cut at the quietest moment, and overlap."""
        powers = np.array(self._powers)
        is_clear = ~np.array(self._sounding) & (powers < powers.max() * _CLEAR_PAUSE_DEPTH)
        is_clear[:_SHORT_TICKS] = False
        start, end = max(runs(is_clear), key=lambda run: run[1] - run[0], default=(0, 0))
        if end - start >= _CLEAR_PAUSE_TICKS:
            return self._take((start + end) // 2)
        first = _LONGEST_TICKS * 3 // 4
        around = sliding_window_view(powers[first:-_OVERLAP_TICKS], _MARGIN_TICKS).sum(axis=1)
        return self._take(first + int(around.argmin()) + _MARGIN_TICKS // 2, _OVERLAP_TICKS)

    def _take(self, cut: int, overlap: int = 0) -> Utterance:
        samples = self._samples[: (cut + overlap) * TICK_SAMPLES]
        utterance = Utterance(self.position, samples, 2 * overlap / TICKS_PER_SECOND)
        self._drop(cut - overlap)
        self.count += 1
        return utterance

    def _drop(self, ticks: int) -> None:
        self._first += ticks
        self._samples = self._samples[ticks * TICK_SAMPLES :]
        del self._powers[:ticks], self._sounding[:ticks]


def runs(flags: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and end of each run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
