"""Running CLAP on all cores, with results that come out in order."""

import itertools
import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import numpy as np

from sonant import limits
from sonant.audio import Samples, Source, decode
from sonant.audio.channels import check_channel
from sonant.concurrency.ordering import in_order
from sonant.errors import InvalidInput, LimitExceeded, SonantError
from sonant.settings import Settings
from sonant.sound.features import log_mel, mel_power
from sonant.sound.results import Vector, Window, unit
from sonant.sound.segments import HeardSegment, Segment, segments
from sonant.sound.windows import SAMPLE_RATE, cut

if TYPE_CHECKING:
    from sonant_models import ModelStore
    from sonant_models.clap import Clap

BATCH_TEXTS, BATCH_CHARACTERS = 16, 1000  # about a tenth of a second's work

T = TypeVar("T")
R = TypeVar("R")
Pieces: TypeAlias = Callable[[Iterator[Samples]], Iterable[Future[T] | T]]


@dataclass(frozen=True)
class End:
    """A source has been heard to its end."""

    duration: float
    lost_seconds: float


class Encoder:
    """Models load on first use. Any number of threads may share one Encoder."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._label_vector = lru_cache(limits.MAX_LABELS)(self._mean_vector)

    @cached_property
    def store(self) -> "ModelStore":
        from sonant.models.store import open_store

        return open_store(self._settings)

    @cached_property
    def clap(self) -> "Clap":
        from sonant_models.clap import Clap

        return Clap(self.store)

    def hear(
        self,
        sources: Iterable[Source],
        pieces: Pieces[T],
        channel: int | None = None,
        max_seconds: float = math.inf,
    ) -> Generator[T | End | SonantError, None, None]:
        """For each source, what `pieces` makes of its samples, and then its end or its error."""
        check_channel(channel)

        def jobs() -> Generator[Future[T] | T | End | SonantError, None, None]:
            for source in sources:
                losses: list[float] = []
                blocks = decode(
                    source, SAMPLE_RATE, max_seconds=max_seconds, channel=channel, on_loss=losses.append
                )
                try:
                    with closing(blocks):
                        yield from pieces(counted := _Counted(blocks))
                except SonantError as error:
                    yield error
                else:
                    yield End(counted.samples / SAMPLE_RATE, math.fsum(losses))

        with closing(jobs()) as started:
            yield from in_order(started, self._ahead)  # type: ignore[misc]

    def windows(self, blocks: Iterable[Samples], hop: float) -> Iterator[Future[Window]]:
        def embed(start: int, samples: Samples) -> Window:
            vector = unit(self.clap.embed_audio(log_mel(samples, self.clap.mel_bank)))
            return Window(start / SAMPLE_RATE, (start + len(samples)) / SAMPLE_RATE, vector)

        for start, samples in cut(blocks, hop):
            self._load("clap_audio")
            yield self._pool.submit(embed, start, samples)

    def segments(self, blocks: Iterator[Samples]) -> Iterator[Future[HeardSegment] | HeardSegment]:
        def embed(segment: Segment) -> HeardSegment:
            vector = unit(self.clap.embed_audio(segment.features()))
            return HeardSegment(segment.start, segment.levels, vector)

        first = next(blocks)  # so that a file that is not audio costs no download
        self._load("clap_audio")
        for segment in segments(mel_power(itertools.chain([first], blocks), self.clap.mel_bank)):
            if segment.is_audible:
                yield self._pool.submit(embed, segment)
            else:
                yield HeardSegment(segment.start, segment.levels, None)

    @cached_property
    def silence(self) -> Vector:
        return next(self.windows([np.zeros(1, np.float32)], hop=1)).result().embedding

    def text_vector(self, text: str) -> Vector:
        return self._text_vectors([text])[0]

    def text_vectors(self, texts: Sequence[str]) -> Iterator[Vector]:
        """A vector for each text, in order. All are checked before the first is computed."""
        self.count_tokens(texts)
        with closing(self._each(self._text_vectors, _batches(texts))) as batches:
            yield from itertools.chain.from_iterable(batches)

    def label_vectors(self, captions: Sequence[tuple[str, ...]]) -> Iterator[Vector]:
        """For each label, the mean of its captions' vectors. The most recent are remembered."""
        self.count_tokens([max(each, key=len) for each in captions])
        yield from self._each(self._label_vector, captions)

    def count_tokens(self, texts: Sequence[str]) -> int:
        names = (
            f"Text {n} of {len(texts)}" if len(texts) > 1 else "The text" for n in range(1, len(texts) + 1)
        )
        return sum(len(self._tokens(text, name)) for text, name in zip(texts, names, strict=True))

    @cached_property
    def _threads(self) -> int:
        import milrun

        return self._settings.threads or milrun.thread_count()

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        """A window on each core is faster than all cores on each window. A lone window gets them all."""
        return ThreadPoolExecutor(self._threads, thread_name_prefix="sonant-embed")

    @property
    def _ahead(self) -> int:
        return self._threads + 1  # one more than can run, so that no core waits for the decoder

    def _load(self, package: str) -> None:
        """On the caller's thread, where Ctrl-C can stop a first download."""
        self.store.load(package)

    def _each(self, vector_of: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
        def jobs() -> Iterator[Future[R] | R]:
            for item in items:
                self._load("clap_text")
                yield self._pool.submit(vector_of, item)

        return in_order(jobs(), self._ahead)

    def _text_vectors(self, texts: Iterable[str]) -> list[Vector]:
        return list(map(unit, self.clap.embed_texts([self._tokens(text, "The text") for text in texts])))

    def _mean_vector(self, texts: tuple[str, ...]) -> Vector:
        return unit(np.sum(self._text_vectors(texts), axis=0))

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


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    for text in texts:
        if batch and (len(batch) == BATCH_TEXTS or sum(map(len, batch)) + len(text) > BATCH_CHARACTERS):
            yield batch
            batch = []
        batch.append(text)
    if batch:
        yield batch


class _Counted(Iterator[Samples]):
    def __init__(self, blocks: Iterator[Samples]) -> None:
        self._blocks = blocks
        self.samples = 0

    def __next__(self) -> Samples:
        block = next(self._blocks)
        self.samples += len(block)
        return block
