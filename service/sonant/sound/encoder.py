"""Running CLAP on all cores, with results that come out in order."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

import numpy as np

from sonant import limits
from sonant.audio import AudioInfo, Samples, Source, decode
from sonant.concurrency import pool
from sonant.concurrency.ordering import in_order
from sonant.errors import InvalidInput, LimitExceeded, SonantError
from sonant.jobs import PACE_SECONDS, Step, Stepwise
from sonant.settings import Settings
from sonant.sound.captions import captions
from sonant.sound.features import log_mel, mel_power
from sonant.sound.foreground import TICKS_PER_SECOND
from sonant.sound.results import Vector, Window, unit
from sonant.sound.segments import HeardSegment, Segment, segments
from sonant.sound.windows import SAMPLE_RATE, cut

if TYPE_CHECKING:
    from sonant_models import ModelStore
    from sonant_models.clap import Clap

AUDIO_MODEL, TEXT_MODEL = "clap_audio", "clap_text"
_BATCH_TOKENS = 128  # about a window's work

T = TypeVar("T")
Tasks: TypeAlias = Iterator[Future[Step[T]] | Step[T] | None]
"""A step for each piece of a source, which may still be running. None is a chance to pause."""


class EncodedSource(Generic[T]):
    """One source's share of a stream of steps, in which work on the next sources has already begun."""

    def __init__(self, stream: Iterator[Any]) -> None:
        self.info = AudioInfo()
        self.error: SonantError | None = None
        self._stream = stream

    def steps(self) -> Iterator[Step[T]]:
        """The source's steps, after which `info` is complete. Raises `error` if it could not be read."""
        position = 0.0
        while (step := next(self._stream)) is not self:
            step = step or Step((), position)
            position = step.position
            yield step
        if self.error:
            raise self.error


class Encoder:
    """CLAP behind an Embedder. Models load on first use, and any number of threads may share it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._embed_captions = lru_cache(limits.MAX_LABELS)(self._embed_texts)
        self._hearing: set[object] = set()

    @cached_property
    def store(self) -> "ModelStore":
        from sonant.models.store import open_store

        return open_store(self.settings)

    @cached_property
    def clap(self) -> "Clap":
        from sonant_models.clap import Clap

        return Clap(self.store)

    def hear(
        self,
        sources: Iterable[Source],
        encode: Callable[[Iterator[Samples]], Tasks[T]],
        channel: int | None = None,
        max_seconds: float = math.inf,
        rate: int = SAMPLE_RATE,
    ) -> Generator[EncodedSource[T], None, None]:
        """Decode and `encode` each source. Take all the steps of one before asking for the next."""

        def start() -> Generator[Any, None, None]:
            for source in sources:
                yield (encoded := EncodedSource[T](stream))  # it marks where its steps start and end
                blocks = decode(source, rate, max_seconds=max_seconds, channel=channel, info=encoded.info)
                try:
                    with closing(blocks):
                        yield from encode(blocks)
                except SonantError as error:
                    encoded.error = error
                yield encoded

        def ahead() -> int:
            """Callers at once share the look-ahead, which bounds the memory of them all."""
            return max(2, math.ceil(self._ahead / len(self._hearing)))

        with closing(start()) as started, closing(stream := in_order(started, ahead)):
            self._hearing.add(stream)
            try:
                yield from stream
            finally:
                self._hearing.remove(stream)

    def windows(self, blocks: Iterable[Samples], hop: float) -> Tasks[Window]:
        def embed(start: int, samples: Samples) -> Step[Window]:
            end = (start + len(samples)) / SAMPLE_RATE
            return Step((Window(start / SAMPLE_RATE, end, self._embed_samples(samples)),), end)

        for window in cut(blocks, hop):
            yield window and self._submit(AUDIO_MODEL, embed, *window)

    def segments(self, blocks: Iterator[Samples]) -> Tasks[HeardSegment]:
        def embed(segment: Segment) -> Step[HeardSegment]:
            return Step((self.embed_segment(segment),), segment.end / TICKS_PER_SECOND)

        first = next(blocks)  # so that a file that is not audio costs no download
        self.store.load(AUDIO_MODEL)
        for segment in segments(mel_power(itertools.chain([first], blocks), self.clap.mel_bank)):
            if segment is None:
                yield None
            else:
                yield pool.submit(embed, segment) if segment.is_audible else embed(segment)

    def embed_segment(self, segment: Segment) -> HeardSegment:
        vector = unit(self.clap.embed_audio(segment.features())) if segment.is_audible else None
        return HeardSegment(segment.start, segment.levels, segment.salience, segment.spectra, vector)

    @cached_property
    def silence(self) -> Vector:
        return self._embed_samples(np.zeros(1, np.float32))

    def text_vectors(self, texts: Sequence[str]) -> Generator[Step[Vector], None, int]:
        """Yield a vector for each text, once all have been checked, and return the number of tokens."""
        lengths = []
        for number, text in enumerate(texts, 1):
            lengths.append(len(self._tokens(text, _name(number, len(texts)))))
            yield Step()
        if 0 < sum(lengths) <= _BATCH_TOKENS:  # a query is quicker without a change of thread
            yield Step(self._embed_texts(tuple(texts)))
        else:
            yield from self._text_steps(self._embed_texts, _batches(texts, lengths))
        return sum(lengths)

    def label_vectors(self, labels: Sequence[str], template: str | None = None) -> Stepwise[list[Vector]]:
        """For each label, the mean of its captions' vectors. The most recent are remembered."""
        batches = []
        for number, label in enumerate(labels, 1):
            texts = captions(label, template)
            batches += _batches(
                texts, [len(self._tokens(text, _name(number, len(labels)))) for text in texts]
            )
            yield Step()
        vectors: list[Vector] = []
        for step in self._text_steps(self._embed_captions, batches):
            vectors += step.items
            yield Step()
        return [unit(each.sum(axis=0)) for each in np.split(np.array(vectors), len(labels))] if labels else []

    def _text_steps(
        self, embed: Callable[[tuple[str, ...]], tuple[Vector, ...]], batches: Iterable[tuple[str, ...]]
    ) -> Iterator[Step[Vector]]:
        """The vectors of each batch. A text can take as long as six windows, so no step waits for one."""
        tasks = (self._submit(TEXT_MODEL, embed, batch) for batch in batches)
        line = deque(itertools.islice(tasks, self._ahead))
        try:
            while line:
                try:
                    vectors = line[0].result(PACE_SECONDS)
                except TimeoutError:
                    yield Step()
                else:
                    line.popleft()
                    line.extend(itertools.islice(tasks, 1))
                    yield Step(vectors)
        finally:
            for task in line:
                task.cancel()

    def _submit(self, model: str, function: Callable[..., T], *arguments: object) -> Future[T]:
        self.store.load(model)  # on the caller's thread, where Ctrl-C can stop a first download
        return pool.submit(function, *arguments)

    @property
    def _ahead(self) -> int:
        """A task on each core is faster than all cores on each task. One more keeps them from waiting."""
        return (self.settings.threads or pool.size()) + 1

    def _embed_samples(self, samples: Samples) -> Vector:
        return unit(self.clap.embed_audio(log_mel(samples, self.clap.mel_bank)))

    def _embed_texts(self, texts: tuple[str, ...]) -> tuple[Vector, ...]:
        return tuple(map(unit, self.clap.embed_texts(map(self.clap.tokenize, texts))))

    def _tokens(self, text: str, name: str) -> Sequence[int]:
        if not text.strip():
            raise InvalidInput(f"{name} is empty. Describe a sound in a few words.")
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InvalidInput(f"{name} is not valid Unicode. Send it as UTF-8.") from None
        most = self.clap.MAX_TOKENS
        if len(text) > limits.MAX_CAPTION_CHARACTERS or len(tokens := self.clap.tokenize(text)) > most:
            raise LimitExceeded(f"{name} is longer than the model's limit of {most} tokens. Shorten it.")
        return tokens


def _name(number: int, count: int) -> str:
    return f"Text {number} of {count}" if count > 1 else "The text"


def _batches(texts: Iterable[str], lengths: Iterable[int]) -> list[tuple[str, ...]]:
    """The texts in batches of about a window's work. A longer text is a batch by itself."""
    batches: list[tuple[str, ...]] = []
    room = 0
    for text, length in zip(texts, lengths, strict=True):
        if length > room:
            batches.append(())
            room = _BATCH_TOKENS
        batches[-1] += (text,)
        room -= length
    return batches
