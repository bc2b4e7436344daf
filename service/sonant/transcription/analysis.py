"""Transcription as a job, on one source or on many."""

import math
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Never, TypeAlias

import numpy as np
import soxr

from sonant.audio import Samples
from sonant.concurrency import pool
from sonant.concurrency.ordering import in_order
from sonant.errors import SonantError
from sonant.jobs import Step
from sonant.sound import windows
from sonant.sound.analysis import Analysis
from sonant.sound.encoder import EncodedSource, Encoder, Tasks
from sonant.sound.results import Detection, Event
from sonant.transcription.cutting import SAMPLE_RATE, Cutter, Utterance
from sonant.transcription.recognition import Draft, EncodedUtterance, Recognizer, encode
from sonant.transcription.results import Transcript, TranscriptSegment, TranscriptWord
from sonant.transcription.sentences import Sentences
from sonant.transcription.sounds import Sounds
from sonant.transcription.stirring import is_stirring
from sonant.transcription.words import Splicer

if TYPE_CHECKING:
    from sonant_models.parakeet import Parakeet

MODEL = "parakeet"
_BATCH_UTTERANCES = 8  # decoded together
_BATCH_SECONDS = 120  # from the first one's start, which bounds the audio that is held for its sounds


@dataclass(frozen=True)
class _Queued:
    """An encoded utterance, which can tell whether its source has given another since."""

    encoded: EncodedUtterance
    cutter: Cutter
    number: int

    @property
    def is_latest(self) -> bool:
        return self.number == self.cutter.count


_Heard: TypeAlias = _Queued | Samples
_Mark: TypeAlias = Step[Never] | None
"""The time before which no utterance is still to come. None is only a chance to pause."""


class TranscriptionAnalysis(Analysis[TranscriptSegment, Transcript]):
    """Utterances are encoded, decoded in batches and mended in the pool. The caller's thread joins them."""

    def __init__(
        self,
        encoder: Encoder,
        model: "Parakeet",
        channel: int | None,
        detection: Analysis[Event, Detection] | None,
    ) -> None:
        super().__init__(encoder, channel)
        self._model, self._detection = model, detection
        self._models = (MODEL, *self._models) if detection else (MODEL,)
        self._sample_rate = windows.SAMPLE_RATE if detection else SAMPLE_RATE

    def _encode(self, blocks: Iterator[Samples]) -> Tasks[_Heard]:
        def queued(utterance: Utterance, number: int) -> Step[_Heard]:
            return Step(
                (_Queued(encode_unless_stirring(self._model, utterance), cutter, number),), utterance.start
            )

        def start(utterances: Iterable[Utterance]) -> Tasks[_Heard]:
            for utterance in utterances:
                self._encoder.store.prepare(MODEL)  # on the caller's thread, where Ctrl-C can stop a download
                yield pool.submit(queued, utterance, cutter.count)
            yield Step((), cutter.position)

        cutter = Cutter()
        resampler = soxr.ResampleStream(self._sample_rate, SAMPLE_RATE, 1) if self._detection else None
        for block in blocks:
            if resampler:
                yield Step((block,), cutter.position)
            yield from start(cutter.add(resampler.resample_chunk(block) if resampler else block))
        if resampler:
            yield from start(cutter.add(resampler.resample_chunk(np.empty(0, np.float32), last=True)))
        yield from start(cutter.finish())

    def _summarize(
        self, source: EncodedSource[_Heard]
    ) -> Generator[Step[TranscriptSegment], None, Transcript]:
        sentences, sounds = Sentences(), Sounds(self._detection) if self._detection else None
        unsupported_seconds = position = 0.0
        for step in self._words(source, sounds):
            position = min(step.position, source.info.duration)
            for segment in [*sentences.add(step.items), *sentences.advance(step.position)]:
                if sounds:
                    yield from _steps(sounds.before(segment), position)
                if segment.kind == "unsupported_language":
                    unsupported_seconds += segment.end - segment.start
                yield Step((segment,), position)
            if sounds:
                yield from _steps(sounds.advance(sentences.settled(position)), position)
            yield Step((), position)
        if sounds:
            yield from _steps(sounds.finish(position), position)
        return Transcript(MODEL, position, (), source.info.lost_seconds, round(unsupported_seconds, 3))

    def _words(self, source: EncodedSource[_Heard], sounds: Sounds | None) -> Iterator[Step[TranscriptWord]]:
        """The words in order. No later word starts before a step's position, which is infinite at the end."""
        recognizer, splicer = Recognizer(self._model), Splicer()
        decoded = in_order(_decoding(recognizer, source, sounds), pool.size() + 1)
        with closing(decoded), closing(in_order(_mending(recognizer, decoded), pool.size() + 1)) as mended:
            for item in mended:
                if isinstance(item, Draft):
                    yield splicer.add(item.utterance, recognizer.words(item))
                else:
                    yield splicer.advance(item.position) if item else Step((), splicer.position)
        if source.error:
            raise source.error
        yield splicer.advance(math.inf)

    def _with_items(self, items: list[TranscriptSegment], result: Transcript) -> Transcript:
        return replace(result, segments=tuple(items))


def encode_unless_stirring(model: "Parakeet", utterance: Utterance) -> EncodedUtterance:
    if not is_stirring(utterance.samples):
        return encode(model, utterance)
    return replace(encode(model, Utterance(utterance.start, utterance.samples[:0])), utterance=utterance)


def _decoding(
    recognizer: Recognizer, source: EncodedSource[_Heard], sounds: Sounds | None
) -> Iterator[Future[list[Draft] | _Mark] | list[Draft] | _Mark]:
    """Start to decode each batch. A source that breaks just ends, so that its earlier words still come."""
    batch: list[_Queued] = []
    try:
        for step in source.steps():
            for item in step.items:
                if isinstance(item, _Queued):
                    batch.append(item)
                elif sounds:
                    sounds.hold(item)
            if batch and _is_due(batch, step.position):
                encoded = [each.encoded for each in batch]
                if batch[-1].is_latest:  # the words must not wait for a live source's next block
                    yield recognizer.decode(encoded)
                else:
                    yield pool.submit(recognizer.decode, encoded)
                batch = []
            yield None if batch else Step((), step.position)
    except SonantError as error:
        if error is not source.error:
            raise


def _mending(
    recognizer: Recognizer, decoded: Iterable[list[Draft] | _Mark]
) -> Iterator[Future[Draft | _Mark] | Draft | _Mark]:
    for item in decoded:
        if isinstance(item, list):
            for draft in item:
                if draft.doubts:
                    yield pool.submit(recognizer.mend, draft)
                else:
                    yield draft
        else:
            yield item


def _is_due(batch: list[_Queued], now: float) -> bool:
    """A batch waits only for utterances that are already being encoded, and never for live audio."""
    seconds = now - batch[0].encoded.utterance.start
    return batch[-1].is_latest or len(batch) >= _BATCH_UTTERANCES or seconds > _BATCH_SECONDS


def _steps(
    segments: Iterable[TranscriptSegment | None], position: float
) -> Iterator[Step[TranscriptSegment]]:
    return (Step((segment,) if segment else (), position) for segment in segments)
