"""The sounds of a stream that is still arriving: each is reported when it starts, and again when final."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np

from sonant.audio import Samples
from sonant.audio.live import Resampler
from sonant.jobs import Stepwise
from sonant.listening.detector import LiveDetector
from sonant.listening.reports import SoundEnded, SoundStarted, SoundWithdrawn
from sonant.sound.detection import DetectionAnalysis
from sonant.sound.encoder import AUDIO_MODEL, Encoder
from sonant.sound.features import mel_power
from sonant.sound.foreground import FRAMES_PER_TICK, TICKS_PER_SECOND, ticks
from sonant.sound.labels import Labels
from sonant.sound.results import Event
from sonant.sound.segments import ONSET_SALIENCE, Segment, Segmenter
from sonant.sound.windows import SAMPLE_RATE

_EARLY_TICKS = 6  # of a sound, before it is first heard
_LULL_TICKS, _STIR_SALIENCE, _RIVAL_SECONDS, _LULL, _TWICE, _TWICE_RIVAL, _ONCE, _ONCE_RIVAL = 15, 0.1, 5, 0.5, 0.3, 0.7, 0.7, 1  # the share of the way from the threshold to 1 that an early hearing must go
_SAME_SOUND_SECONDS = 1.0

_NOTHING = np.empty(0, np.float32)

SoundReport: TypeAlias = SoundStarted | SoundEnded | SoundWithdrawn


class LiveDetection(DetectionAnalysis):
    """The options of `detect`, for a stream."""

    def prepare(self) -> Stepwise[None]:
        yield from self._prepare_once()
        self._encoder.store.load(AUDIO_MODEL)

    def start(self, rate: int, ids: Iterator[int]) -> "LiveSounds":
        return LiveSounds(self._encoder, self._read, self._threshold, rate, ids)


class LiveSounds:
    """Hears the segments that a file would have, and before that their beginnings. None is a pause."""

    def __init__(
        self, encoder: Encoder, labels: Labels, threshold: float, rate: int, ids: Iterator[int]
    ) -> None:
        self._encoder, self._ids = encoder, ids
        self._threshold, self._heard_until, self._suspected = threshold, 0, set[str]()
        self._resampler, self._segmenter = Resampler(rate, SAMPLE_RATE), Segmenter()
        self._detector = LiveDetector(labels, threshold)
        self._blocks: deque[Samples | None] = deque()
        self._ticks = ticks(mel_power(_until_none(self._blocks), encoder.clap.mel_bank))
        self._count = 0
        self._open: dict[SoundStarted, Event] = {}
        """Each sound that has been reported and is not final, as far as it has come."""

    def add(self, block: Samples, is_last: bool = False) -> Iterator[SoundReport | None]:
        block = self._resampler.convert(block, is_last)
        self._count += len(block)
        # The ticks are pulled. Once they take the empty block, they have given all that they can.
        self._blocks += (block, None if is_last else _NOTHING)
        has_grown = False
        for more in self._ticks:
            if more:
                has_grown = True
                for segment in self._segmenter.add(more):
                    yield from self._hear(segment)
            if not self._blocks and not is_last:
                break
        if is_last:
            for segment in self._segmenter.finish():
                yield from self._hear(segment, is_last)
            yield from self._ended(self._detector.finish(self._count / SAMPLE_RATE))
            yield from self._withdrawn(list(self._open))
        elif has_grown and (beginning := self._segmenter.so_far()) and self._is_worth_hearing(beginning):
            yield from self._hear_early(beginning)

    def _is_worth_hearing(self, beginning: Segment) -> bool:
        if beginning.salience.max() >= ONSET_SALIENCE:
            return len(beginning.power) >= _EARLY_TICKS * FRAMES_PER_TICK
        # A sound may swell without ever standing out, and a lull's segment is long.
        is_due = beginning.end - max(beginning.start, self._heard_until) >= _LULL_TICKS
        return is_due and beginning.is_audible and beginning.salience[-_LULL_TICKS:].max() >= _STIR_SALIENCE

    def _hear_early(self, beginning: Segment) -> Iterator[SoundStarted]:
        """A part of a sound is easily taken for another, so it must be clear, or be heard twice running."""
        events = self._detector.sounding_with(self._encoder.embed_segment(beginning))
        new = self._unknown(events)
        suspected, self._suspected = self._suspected, {event.label for event in new}
        self._heard_until = beginning.end
        is_lull = beginning.salience.max() < ONSET_SALIENCE

        def is_sure(event: Event) -> bool:
            has_rival = any(each is not event and abs(each.start - event.start) < _RIVAL_SECONDS for each in events)
            sureness = (event.score - self._threshold) / (1 - self._threshold)
            if is_lull: return sureness >= _LULL
            if event.label in suspected:
                return sureness >= (_TWICE_RIVAL if has_rival else _TWICE)
            return sureness >= (_ONCE_RIVAL if has_rival else _ONCE)

        return self._started(filter(is_sure, new))

    def _hear(self, segment: Segment, is_last: bool = False) -> Iterator[SoundReport | None]:
        yield from self._ended(self._detector.add(self._encoder.embed_segment(segment)))
        if is_last:  # its sounds may seem to go on past the end
            return
        events = self._detector.sounding()
        self._suspected = set()
        yield from self._started(self._unknown(events))
        settled = segment.start / TICKS_PER_SECOND
        yield from self._withdrawn(
            [first for first, event in self._open.items() if event not in events and event.end <= settled]
        )
        yield None

    def _unknown(self, events: Iterable[Event]) -> list[Event]:
        """The events that are none of the open sounds. Those that are bring them up to date."""
        unknown, free = [], list(self._open)
        for event in events:
            if first := self._first_report(event, free):
                free.remove(first)
                self._open[first] = event
            else:
                unknown.append(event)
        return unknown

    def _first_report(self, event: Event, among: Iterable[SoundStarted]) -> SoundStarted | None:
        def overlap(first: SoundStarted) -> float:
            return min(self._open[first].end, event.end) - max(self._open[first].start, event.start)

        kin = (first for first in among if self._detector.are_kin(first.label, event.label))
        near = [first for first in kin if overlap(first) > -_SAME_SOUND_SECONDS]
        return min(near, key=lambda first: (overlap(first) <= 0, first.label != event.label), default=None)

    def _started(self, events: Iterable[Event]) -> Iterator[SoundStarted]:
        for event in events:
            first = SoundStarted(next(self._ids), event.label, event.start, event.score)
            self._open[first] = event
            yield first

    def _ended(self, events: Iterable[Event | None]) -> Iterator[SoundReport | None]:
        for event in events:
            if event is None:
                yield None
                continue
            if not (first := self._first_report(event, self._open)):
                (first,) = self._started([event])
                yield first
            del self._open[first]
            yield SoundEnded(**vars(event), id=first.id)

    def _withdrawn(self, firsts: Iterable[SoundStarted]) -> Iterator[SoundWithdrawn]:
        for first in firsts:
            del self._open[first]
            yield SoundWithdrawn(first.id, first.label, first.start)


def _until_none(blocks: deque[Samples | None]) -> Iterator[Samples]:
    while (block := blocks.popleft()) is not None:
        yield block
