"""Sounds and texts as vectors in one space."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded, SonantError
from sonant.in_order import in_order
from sonant.settings import Settings
from sonant.sound.channels import check_channel
from sonant.sound.decode import SAMPLE_RATE, Samples, Source, decode
from sonant.sound.features import log_mel
from sonant.sound.labels import TEMPLATE, Labels, captions
from sonant.sound.results import (
    DIMENSIONS,
    Classification,
    Embedding,
    TimeAverage,
    Vector,
    Window,
    collect,
    unit,
)
from sonant.sound.windows import WINDOW_SECONDS, check_hop, cut

if TYPE_CHECKING:
    from sonant_models import ModelStore
    from sonant_models.clap import Clap

# After a source's windows comes its end: the seconds that were lost to damage, or the error that stopped it.
_Step: TypeAlias = Window | SonantError | float


class Embedder:
    """CLAP, in this process. Models load on first use, and any number of threads may share one Embedder.

    A source is a path, bytes, a binary file, or `(samples, rate)` as `soundfile.read` gives them.
    `hop` is the time in seconds from the start of one 10-second window to the start of the next.
    `channel`, counted from 1, is the only one heard; without it, all are mixed.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._caption_vector = lru_cache(limits.MAX_LABELS)(self._text_vector)

    @property
    def model(self) -> str:
        """The model's identity. Only vectors with the same identity can be compared."""
        return self._clap.identity

    @property
    def logit_scale(self) -> float:
        """What cosines are multiplied by before the softmax over labels."""
        return self._clap.logit_scale

    def embed(self, source: Source, hop: float = WINDOW_SECONDS, *, channel: int | None = None) -> Embedding:
        """The vector of a whole recording, and those of its windows."""
        return collect(self.stream(source, hop, channel=channel))

    def stream(
        self,
        source: Source,
        hop: float = WINDOW_SECONDS,
        *,
        channel: int | None = None,
        max_windows: float = math.inf,
    ) -> Generator[Window | Embedding, None, None]:
        """Each window as it is computed, then the whole recording. Memory does not grow with its length."""
        with closing(self._hear([source], hop, channel, max_windows)) as items:
            for item in items:
                if isinstance(item, SonantError):
                    raise item
                yield item

    @overload
    def embed_many(
        self,
        sources: Iterable[Source],
        hop: float = ...,
        *,
        channel: int | None = None,
        return_errors: Literal[False] = ...,
    ) -> Iterator[Embedding]: ...

    @overload
    def embed_many(
        self,
        sources: Iterable[Source],
        hop: float = ...,
        *,
        channel: int | None = None,
        return_errors: Literal[True],
    ) -> Iterator[Embedding | SonantError]: ...

    def embed_many(
        self,
        sources: Iterable[Source],
        hop: float = WINDOW_SECONDS,
        *,
        channel: int | None = None,
        return_errors: bool = False,
    ) -> Iterator[Embedding | SonantError]:
        """A result for each source, lazily and in order: the fastest way through many clips.

        With `return_errors`, a source that cannot be read gives its error in place, and the rest go on.
        """
        if isinstance(sources, str | bytes):
            raise InvalidInput("embed_many takes a list of sources. For a single one, use embed.")
        windows: list[Window] = []
        with closing(self._hear(sources, hop, channel, math.inf)) as items:
            for item in items:
                if isinstance(item, Window):
                    windows.append(item)
                    continue
                if isinstance(item, SonantError) and not return_errors:
                    raise item
                yield item if isinstance(item, SonantError) else collect([*windows, item])
                windows = []

    def embed_text(self, texts: str | Sequence[str]) -> Vector:
        """A vector for one text, or a row for each of several."""
        if isinstance(texts, str):
            return self._text_vector(texts)
        return np.array(list(self.stream_text(texts)), np.float32).reshape(-1, DIMENSIONS)

    def stream_text(self, texts: Sequence[str]) -> Iterator[Vector]:
        """A vector for each text, in order. All are checked before the first is computed."""
        self.count_tokens(texts)
        yield from self._each(self._text_vector, texts)

    def count_tokens(self, texts: Sequence[str]) -> int:
        """The tokens in all of `texts`. Raises for the first that cannot be embedded."""
        names = (
            f"Text {n} of {len(texts)}" if len(texts) > 1 else "The text" for n in range(1, len(texts) + 1)
        )
        return sum(len(self._tokens(text, name)) for text, name in zip(texts, names, strict=True))

    def classify(
        self,
        source: Source,
        labels: Sequence[str],
        hop: float = WINDOW_SECONDS,
        template: str = TEMPLATE,
        *,
        channel: int | None = None,
    ) -> Classification:
        """How likely each label is, for the whole recording and for each window."""
        return self.labels(labels, template).classify(self.embed(source, hop, channel=channel))

    def labels(self, labels: Sequence[str], template: str = TEMPLATE) -> Labels:
        """Labels prepared once, to classify many embeddings."""
        return Labels(list(self.stream_labels(labels, template)), self.logit_scale)

    def stream_labels(self, labels: Sequence[str], template: str = TEMPLATE) -> Iterator[tuple[str, Vector]]:
        """Each distinct label with its caption's vector. The most recent vectors are remembered."""
        named = captions(labels, template)
        self.count_tokens(list(named.values()))
        yield from zip(named, self._each(self._caption_vector, named.values()), strict=True)

    def warm_up(self) -> None:
        """Load both encoders now rather than on first use."""
        self.embed((np.zeros(1, np.float32), SAMPLE_RATE))
        self.embed_text("silence")

    @cached_property
    def _store(self) -> "ModelStore":
        from sonant.store import open_store

        return open_store(self.settings)

    @cached_property
    def _clap(self) -> "Clap":
        from sonant_models.clap import Clap

        return Clap(self._store)

    @cached_property
    def _threads(self) -> int:
        import milrun

        return self.settings.threads or milrun.thread_count()

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        """A window on each core is faster than all cores on each window. A lone window gets them all."""
        return ThreadPoolExecutor(self._threads, thread_name_prefix="sonant-embed")

    @property
    def _ahead(self) -> int:
        return self._threads + 1  # one more than can run, so that no core waits for the decoder

    def _hear(
        self, sources: Iterable[Source], hop: float, channel: int | None, max_windows: float
    ) -> Generator[Window | Embedding | SonantError, None, None]:
        """For each source, its windows and then either its whole or its error."""
        check_hop(hop)
        check_channel(channel)
        average = TimeAverage()
        jobs = self._jobs(sources, hop, channel, WINDOW_SECONDS + hop * (max_windows - 1))
        with closing(jobs), closing(in_order(jobs, self._ahead)) as events:
            for event in events:
                if isinstance(event, Window):
                    average.add(event, event.embedding)
                    yield event
                    continue
                if isinstance(event, SonantError):
                    yield event
                else:
                    yield Embedding(average.duration, unit(average.mean()), lost_seconds=event)
                average = TimeAverage()

    def _jobs(
        self, sources: Iterable[Source], hop: float, channel: int | None, max_seconds: float
    ) -> Generator[Future[_Step] | _Step, None, None]:
        """Decode on the caller's thread, and hand each window to the pool."""
        for source in sources:
            losses: list[float] = []
            blocks = decode(source, max_seconds=max_seconds, channel=channel, on_loss=losses.append)
            try:
                with closing(blocks):
                    for start, samples in cut(blocks, hop):
                        self._load("clap_audio")
                        yield self._pool.submit(self._window, start, samples, self._clap.mel_bank)
            except SonantError as error:
                yield error
            else:
                yield math.fsum(losses)

    def _load(self, package: str) -> None:
        """On the caller's thread, where Ctrl-C can stop a first download."""
        self._store.load(package)

    def _window(self, start: int, samples: Samples, mel_bank: NDArray[np.float32]) -> _Step:
        vector = unit(self._clap.embed_audio(log_mel(samples, mel_bank)))
        return Window(start / SAMPLE_RATE, (start + len(samples)) / SAMPLE_RATE, vector)

    def _each(self, vector_of: Callable[[str], Vector], texts: Iterable[str]) -> Iterator[Vector]:
        self._load("clap_text")
        jobs: Iterator[Future[Vector] | Vector] = (self._pool.submit(vector_of, text) for text in texts)
        return in_order(jobs, self._ahead)

    def _text_vector(self, text: str) -> Vector:
        return unit(self._clap.embed_text(self._tokens(text, "The text")))

    def _tokens(self, text: str, name: str) -> Sequence[int]:
        if not text.strip():
            raise InvalidInput(f"{name} is empty. Describe a sound in a few words.")
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InvalidInput(f"{name} is not valid Unicode. Send it as UTF-8.") from None
        most = self._clap.MAX_TOKENS
        if len(text) > limits.MAX_CAPTION_CHARACTERS or len(tokens := self._clap.tokenize(text)) > most:
            raise LimitExceeded(f"{name} is longer than the model's limit of {most} tokens. Shorten it.")
        return tokens
