"""The sounds of a stream that is still arriving: each is reported when it starts, and again when final."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from sonant.audio import Samples
from sonant.audio.live import Resampler
from sonant.jobs import Stepwise
from sonant.listening.changes import Changes
from sonant.listening.detector import LiveDetector
from sonant.listening.reports import SoundEnded, SoundStarted, SoundWithdrawn
from sonant.sound.detection import DetectionAnalysis
from sonant.sound.encoder import AUDIO_MODEL, Encoder
from sonant.sound.features import mel_power
from sonant.sound.foreground import FRAMES_PER_TICK, TICKS_PER_SECOND, ticks
from sonant.sound.labels import Labels
from sonant.sound.results import Event
from sonant.sound.segments import FOCUS_TICKS, Segment, Segmenter
from sonant.sound.windows import SAMPLE_RATE

_EARLY_TICKS, _LATE_TICKS = 6, 31  # from a change in the sound, between which it is heard early
_LEAST_TICKS = 5  # of a segment, to be heard at all
# A part of a sound is easily taken for another. These are shares of the way from the threshold to 1.
_SURE_AT_ONCE, _SURE_TWICE, _SURE_TWICE_BESIDE_RIVAL = 0.7, 0.3, 0.6
_SURE_WITHOUT_CHANGE = 0.5
_RIVAL_SECONDS = 5  # a sound that began so near may be the same one under another name
_SAME_SOUND_SECONDS = 1.0

_NOTHING = np.empty(0, np.float32)

SoundReport: TypeAlias = SoundStarted | SoundEnded | SoundWithdrawn


class LiveDetection(DetectionAnalysis):
    """The options of `detect`, for a stream."""

    def __init__(self, encoder: Encoder, labels: Sequence[str], threshold: float) -> None:
        super().__init__(encoder, labels, {}, threshold, template=None, channel=None, max_events=np.inf)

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
        self._threshold, self._changes = threshold, Changes()
        self._suspected: set[str] = set()  # the labels that the last early hearing found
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
                self._changes.add(more)
                for segment in self._segmenter.add(more):
                    yield from self._hear(segment)
            if not self._blocks and not is_last:
                break
        if is_last:
            for segment in self._segmenter.finish():
                yield from self._hear(segment, is_last)
            yield from self._ended(self._detector.finish(self._count / SAMPLE_RATE))
            yield from self._withdrawn(list(self._open))
        elif has_grown and self._changes.is_due(_EARLY_TICKS):
            yield from self._hear_early()

    def _hear_early(self) -> Iterator[SoundStarted]:
        beginning = self._segmenter.so_far()
        if not (
            beginning and beginning.is_audible and len(beginning.power) >= _LEAST_TICKS * FRAMES_PER_TICK
        ):
            return
        events = self._detector.sounding_with(self._encoder.embed_segment(beginning))
        new = self._unknown(events)
        suspected, self._suspected = self._suspected, {event.label for event in new}

        def is_sure(event: Event) -> bool:
            has_rival = any(
                each != event and abs(each.start - event.start) < _RIVAL_SECONDS for each in events
            )
            if event.start * TICKS_PER_SECOND <= beginning.start - FOCUS_TICKS / 2:  # two segments have it
                return self._sureness(event) >= _SURE_TWICE
            if event.label in suspected:
                return self._sureness(event) >= (_SURE_TWICE_BESIDE_RIVAL if has_rival else _SURE_TWICE)
            return self._sureness(event) >= _SURE_AT_ONCE and not has_rival

        sure = list(filter(is_sure, new))
        if (sure and sure == new) or self._changes.now - self._changes.latest >= _LATE_TICKS:
            self._changes.explain()
            self._suspected = set()
        yield from self._started(sure)

    def _hear(self, segment: Segment, is_last: bool = False) -> Iterator[SoundReport | None]:
        yield from self._ended(self._detector.add(self._encoder.embed_segment(segment)))
        if is_last:  # its sounds may seem to go on past the end
            return
        events, changed = self._detector.sounding(), self._changes.latest / TICKS_PER_SECOND
        yield from self._started(
            event
            for event in self._unknown(events)
            if changed > event.start - _SAME_SOUND_SECONDS or self._sureness(event) >= _SURE_WITHOUT_CHANGE
        )
        settled = segment.start / TICKS_PER_SECOND
        yield from self._withdrawn(
            [first for first, event in self._open.items() if event not in events and event.end <= settled]
        )
        yield None

    def _sureness(self, event: Event) -> float:
        return (event.score - self._threshold) / (1 - self._threshold)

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
