"""Hearing, for a program: vectors of sounds and texts, labels, and timed events."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Literal, overload

import numpy as np

from sonant.audio import Source
from sonant.errors import InvalidInput, SonantError
from sonant.settings import Settings
from sonant.sound.classification import Classifier, classify_each, make_classifier
from sonant.sound.detection import THRESHOLD, detect_each
from sonant.sound.encoder import Encoder, End, Pieces
from sonant.sound.examples import Examples
from sonant.sound.results import (
    DIMENSIONS,
    Classification,
    Detection,
    Embedding,
    Event,
    Progress,
    TimeAverage,
    Vector,
    Window,
    collect,
    finish,
    raising,
    unit,
)
from sonant.sound.windows import SAMPLE_RATE, WINDOW_SECONDS, check_hop, longest_seconds


class Embedder:
    """CLAP, in this process. Models load on first use, and any number of threads may share one Embedder.

    A source is a path, bytes, a binary file, or `(samples, rate)` as `soundfile.read` gives them.
    `hop` is the time in seconds from the start of one 10-second window to the start of the next.
    `channel`, counted from 1, is the only one heard; without it, all are mixed.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.encoder = Encoder(self.settings)

    @property
    def model(self) -> str:
        """The model's identity. Only vectors with the same identity can be compared."""
        return self.encoder.clap.identity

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
        return raising(self._hear([source], hop, channel, max_windows))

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
            return self.encoder.text_vector(texts)
        return np.array(list(self.stream_text(texts)), np.float32).reshape(-1, DIMENSIONS)

    def stream_text(self, texts: Sequence[str]) -> Iterator[Vector]:
        """A vector for each text, in order. All are checked before the first is computed."""
        return self.encoder.text_vectors(texts)

    def count_tokens(self, texts: Sequence[str]) -> int:
        """The tokens in all of `texts`. Raises for the first that cannot be embedded."""
        return self.encoder.count_tokens(texts)

    def classify(
        self,
        source: Source,
        labels: Sequence[str] | None = None,
        hop: float = WINDOW_SECONDS,
        template: str | None = None,
        *,
        channel: int | None = None,
    ) -> Classification:
        """How likely each label is, or each everyday sound, for the whole recording and for each window."""
        steps = raising(classify_each(self.encoder, [source], labels, hop, template, channel=channel))
        (result,) = (step for step in steps if isinstance(step, Classification))
        return result

    def labels(self, labels: Sequence[str] | None = None, template: str | None = None) -> Classifier:
        """Labels prepared once, to classify many embeddings."""
        return finish(make_classifier(self.encoder, labels, template))

    def detect(
        self,
        source: Source,
        labels: str | Sequence[str] | None = None,
        *,
        examples: Examples | None = None,
        threshold: float = THRESHOLD,
        template: str | None = None,
        channel: int | None = None,
    ) -> Detection:
        """When each sound is heard. With neither labels nor examples, everyday sounds are named.

        `examples` maps a label to a clip of it, or to a list of clips.
        """
        *events, whole = self.stream_events(
            source, labels, examples=examples, threshold=threshold, template=template, channel=channel
        )
        assert isinstance(whole, Detection)
        return replace(whole, events=tuple(each for each in events if isinstance(each, Event)))

    def stream_events(
        self,
        source: Source,
        labels: str | Sequence[str] | None = None,
        *,
        examples: Examples | None = None,
        threshold: float = THRESHOLD,
        template: str | None = None,
        channel: int | None = None,
    ) -> Generator[Event | Detection, None, None]:
        """Each event by start, then the whole recording. Memory does not grow with its length."""
        steps = detect_each(
            self.encoder,
            [source],
            labels,
            examples=examples,
            threshold=threshold,
            template=template,
            channel=channel,
        )
        with closing(steps):
            yield from (step for step in raising(steps) if not isinstance(step, Progress))

    def warm_up(self) -> None:
        """Load both encoders now rather than on first use."""
        self.embed((np.zeros(1, np.float32), SAMPLE_RATE))
        self.embed_text("silence")

    def _hear(
        self, sources: Iterable[Source], hop: float, channel: int | None, max_windows: float
    ) -> Generator[Window | Embedding | SonantError, None, None]:
        """For each source, its windows and then either its whole or its error."""
        check_hop(hop)
        average = TimeAverage()
        windows: Pieces[Window] = partial(self.encoder.windows, hop=hop)
        with closing(
            self.encoder.hear(sources, windows, channel, longest_seconds(max_windows, hop))
        ) as items:
            for item in items:
                if isinstance(item, Window):
                    average.add(item, item.embedding)
                    yield item
                    continue
                if isinstance(item, End):
                    yield Embedding(item.duration, unit(average.mean()), lost_seconds=item.lost_seconds)
                else:
                    yield item
                average = TimeAverage()
