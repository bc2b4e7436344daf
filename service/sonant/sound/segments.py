"""Cutting a stream into the stretches that the model hears, one thing at a time.

The model costs the same for a second as for ten, and names a mixture by its loudest part. So it hears two
seconds from wherever a sound stands out, and the lulls between in longer stretches. A faint noise floor is
not heard at all. A segment is known within a second of its end.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from sonant.sound.features import FRAMES, Spectrogram, decibels
from sonant.sound.foreground import FRAMES_PER_TICK, Ticks, Values, ticks
from sonant.sound.results import Vector

FOCUS_TICKS = 20  # no segment but the last is shorter
# In music, something stands out all the time. Once so many hearings have been closer than the pace on
# average, segments grow, which bounds the cost.
_BUSY_HEARINGS, _PACE_TICKS, _BUSY_FOCUS_TICKS = 8, 22, 25
_LULL_TICKS = 60
_SCRAP_TICKS = 10
TAIL_DB = 35  # so far below its peak, a sound has ended
ONSET_SALIENCE = 0.5
_HEARD_AT_DB = -18
_BURST_TICKS, _BURST_RANGE_DB = 7, 15


@dataclass(frozen=True, eq=False)
class _Span:
    start: int
    """In ticks."""
    levels: Values
    """The level of each tick in dB, or minus infinity where nothing rises above a faint noise floor."""
    salience: Values
    """For each tick, the probability that a sound is heard over the background."""
    spectra: Values
    """[ticks, bands], in dB."""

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
    """What the model hears: the segment, without a short lull at its start."""

    @property
    def is_audible(self) -> bool:
        return bool(self.levels.max() > -np.inf)

    def features(self) -> Spectrogram:
        """The model's input: the segment at one loudness, whatever the gain, repeated to fill it."""
        gain = 10 ** ((_HEARD_AT_DB - self.levels.max()) / 10)
        frames = decibels(self.power * gain)
        filled = np.resize(frames, (FRAMES, frames.shape[1]))
        # Any burst that repeats between silences is like a beep, so after two turns it is heard unbroken.
        if burst := self._burst():
            filled[2 * len(frames) :] = np.resize(frames[burst], filled.shape)[2 * len(frames) :]
        return filled

    def _burst(self) -> slice | None:
        """The frames of a lone, steady sound that silence follows, without its rise and fall."""
        levels = decibels(np.add.reduceat(self.power.sum(axis=1), range(0, len(self.power), FRAMES_PER_TICK)))
        loud = np.flatnonzero(levels > levels.max() - _BURST_RANGE_DB)
        if len(loud) < _BURST_TICKS or np.diff(loud).max() > 1 or self.levels[-2:].max() > -np.inf:
            return None
        return slice((loud[0] + 1) * FRAMES_PER_TICK, loud[-1] * FRAMES_PER_TICK)


class Segmenter:
    """Takes a stream's ticks, and gives segments that cover them, in order."""

    def __init__(self) -> None:
        self._held: Ticks | None = None
        self._latest: Segment | None = None
        self._hearings = deque[int](maxlen=_BUSY_HEARINGS)

    def add(self, more: Ticks) -> Iterator[Segment]:
        held = self._held
        self._held = Ticks(*map(np.concatenate, zip(held, more, strict=True))) if held else more
        while (span := self._next_span(self._held))[1] <= len(self._held.levels):
            self._latest, self._held = _split(self._held, self._start, *span)
            if self._latest.is_audible:
                self._hearings.append(self._latest.start)
            yield self._latest

    def so_far(self) -> Segment | None:
        """The next segment, as far as it has come."""
        if self._held and len(self._held.levels):
            return _split(self._held, self._start, *self._next_span(self._held))[0]
        return None

    def finish(self) -> Iterator[Segment]:
        if last := self.so_far():
            before = self._latest
            if before and len(last.levels) < _SCRAP_TICKS and before.levels[-1] > -np.inf:
                last = _with_context(last, before)
            yield last

    @property
    def _start(self) -> int:
        return self._latest.end if self._latest else 0

    def _next_span(self, held: Ticks) -> tuple[int, int]:
        start, hearings = self._start, self._hearings
        is_busy = len(hearings) == _BUSY_HEARINGS and start - hearings[0] < _BUSY_HEARINGS * _PACE_TICKS
        return _next_span(held, _BUSY_FOCUS_TICKS if is_busy else FOCUS_TICKS, is_first=not start)


def segments(power: Iterable[Spectrogram]) -> Iterator[Segment | None]:
    """Segments that cover the stream, in order, and None for each piece that is only held."""
    segmenter = Segmenter()
    for more in ticks(power):
        if more:
            yield from segmenter.add(more)
        yield None
    yield from segmenter.finish()


def _with_context(scrap: Segment, before: Segment) -> Segment:
    """On its own, the last scrap of a sound is heard as something else."""
    peak_db = before.levels.max()
    levels = np.where(scrap.levels > peak_db - TAIL_DB, scrap.levels, np.float32(-np.inf))
    joined = np.concatenate([before.power, scrap.power])[-FOCUS_TICKS * FRAMES_PER_TICK :]
    # The gain follows the scrap's own level, which may be far below that of the rest.
    return replace(scrap, levels=levels, power=joined * 10 ** (min(levels.max() - peak_db, 0) / 10))


def _next_span(held: Ticks, focus: int, *, is_first: bool) -> tuple[int, int]:
    """The first tick that the model is to hear and the segment's end, as far as the held ticks tell."""
    longest = FOCUS_TICKS if is_first and held.levels[:FOCUS_TICKS].max() > -np.inf else _LULL_TICKS
    onsets = np.flatnonzero(held.salience[:longest] >= ONSET_SALIENCE)
    if not len(onsets):
        return 0, longest
    first = max(int(onsets[0]) - 1, 0)
    return (0, first) if first >= FOCUS_TICKS else (first, first + focus)


def band_levels(power: Spectrogram) -> Values:
    """[ticks, 16], in dB."""
    sums = np.add.reduceat(power, range(0, len(power), FRAMES_PER_TICK))
    return decibels(sums.reshape(len(sums), 16, -1).sum(axis=2))


def _split(held: Ticks, start: int, first: int, end: int) -> tuple[Segment, Ticks]:
    power, rest = np.split(held.power, [end * FRAMES_PER_TICK])
    segment = Segment(
        start, held.levels[:end], held.salience[:end], band_levels(power), power[first * FRAMES_PER_TICK :]
    )
    return segment, Ticks(rest, held.levels[end:], held.salience[end:])
