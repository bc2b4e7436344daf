"""Hearing, for a program: vectors of sounds and texts, labels, and timed events."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Literal, Never, TypeVar, cast, overload

import numpy as np

from sonant.audio import Source
from sonant.errors import InvalidInput, SonantError
from sonant.jobs import Job
from sonant.settings import Settings
from sonant.sound.analysis import Analysis
from sonant.sound.classification import ClassificationAnalysis, Classifier, make_classifier
from sonant.sound.detection import THRESHOLD, DetectionAnalysis
from sonant.sound.embedding import EmbeddingAnalysis
from sonant.sound.encoder import AUDIO_MODEL, TEXT_MODEL, Encoder
from sonant.sound.results import (
    DIMENSIONS,
    Classification,
    Detection,
    Embedding,
    Event,
    TaughtSound,
    Vector,
    Window,
)
from sonant.sound.taught.examples import AS_DETECTED, AS_EMBEDDED, Examples, listed
from sonant.sound.taught.saved import SavedSounds
from sonant.sound.taught.scorer import Scorer
from sonant.sound.windows import SAMPLE_RATE, WINDOW_SECONDS

Item = TypeVar("Item")
Result = TypeVar("Result")


class Embedder:
    """CLAP, in this process. Models load on first use, and any number of threads may share one Embedder.

    A source is a path, bytes, a binary file, `(samples, rate)` or `(iterable of blocks, rate)`.
    `hop` is the time in seconds from the start of one 10-second window to the start of the next.
    `channel`, counted from 1, is the only one heard; without it, all are mixed.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._encoder = Encoder(self.settings)

    @property
    def model(self) -> str:
        """The model's identity. Only vectors with the same identity can be compared."""
        return self._encoder.clap.identity

    def embedding(
        self, hop: float = WINDOW_SECONDS, *, channel: int | None = None, max_windows: float = math.inf
    ) -> Analysis[Window, Embedding]:
        """The jobs behind `embed`, `stream` and `embed_many`."""
        return EmbeddingAnalysis(self._encoder, hop, channel, max_windows)

    def classification(
        self,
        labels: Sequence[str] | None = None,
        hop: float = WINDOW_SECONDS,
        template: str | None = None,
        *,
        channel: int | None = None,
        max_windows: float = math.inf,
        max_scores: float = math.inf,
    ) -> Analysis[Never, Classification]:
        """The jobs behind `classify`."""
        return ClassificationAnalysis(self._encoder, labels, hop, template, channel, max_windows, max_scores)

    def detection(
        self,
        labels: str | Sequence[str] | None = None,
        *,
        examples: Examples | None = None,
        threshold: float = THRESHOLD,
        template: str | None = None,
        channel: int | None = None,
        max_events: float = math.inf,
    ) -> Analysis[Event, Detection]:
        """The jobs behind `detect` and `stream_events`."""
        given = [] if labels is None else _listed(labels)
        return DetectionAnalysis(
            self._encoder, given, examples or {}, threshold, template, channel, max_events
        )

    def text_job(self, texts: str | Sequence[str]) -> Job[Vector, int]:
        """The job behind `embed_text`. Its items are the vectors, and its result is the number of tokens."""
        return Job([TEXT_MODEL], self._encoder.text_vectors(_listed(texts))).paced()

    def teaching_job(
        self,
        name: str,
        clips: Source | list[Source],
        counter_examples: Source | list[Source] | None = None,
        *,
        replace: bool = False,
    ) -> Job[Never, TaughtSound]:
        """The job behind `teach`."""
        counter = [] if counter_examples is None else listed(counter_examples)
        work = SavedSounds(self._encoder).teach(name, listed(clips), counter, replace=replace)
        return Job([AUDIO_MODEL], work).paced()

    def embed(self, source: Source, hop: float = WINDOW_SECONDS, *, channel: int | None = None) -> Embedding:
        """The vector of a whole recording, and those of its windows."""
        return self.embedding(hop, channel=channel).job(source).result()

    def stream(
        self, source: Source, hop: float = WINDOW_SECONDS, *, channel: int | None = None
    ) -> Generator[Window | Embedding, None, None]:
        """Each window as it is computed, then the whole recording. Memory does not grow with its length."""
        return _items_then_result(self.embedding(hop, channel=channel).stream_job(source))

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
        with closing(self.embedding(hop, channel=channel).batch_job(sources).items()) as outcomes:
            for outcome in outcomes:
                if outcome.error and not return_errors:
                    raise outcome.error
                yield outcome.error or cast(Embedding, outcome.result)

    def embed_text(self, texts: str | Sequence[str]) -> Vector:
        """A vector for one text, or a row for each of several."""
        vectors = np.array(list(self.text_job(texts).items()), np.float32)
        return vectors.reshape(DIMENSIONS) if isinstance(texts, str) else vectors.reshape(-1, DIMENSIONS)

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
        return self.classification(labels, hop, template, channel=channel).job(source).result()

    def labels(self, labels: Sequence[str] | None = None, template: str | None = None) -> Classifier:
        """Labels prepared once, to classify many embeddings."""
        return Job([TEXT_MODEL], make_classifier(self._encoder, labels, template)).result()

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
        analysis = self.detection(
            labels, examples=examples, threshold=threshold, template=template, channel=channel
        )
        return analysis.job(source).result()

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
        analysis = self.detection(
            labels, examples=examples, threshold=threshold, template=template, channel=channel
        )
        return _items_then_result(analysis.stream_job(source))

    def teach(
        self,
        name: str,
        clips: Source | list[Source],
        counter_examples: Source | list[Source] | None = None,
        *,
        replace: bool = False,
    ) -> TaughtSound:
        """Save a sound, whose name then works as a label. The result says how it did on clips held out."""
        return self.teaching_job(name, clips, counter_examples, replace=replace).result()

    def sounds(self) -> list[TaughtSound]:
        """The sounds that have been taught, by name."""
        return list(SavedSounds(self._encoder))

    def remove_sound(self, name: str) -> None:
        SavedSounds(self._encoder).remove(name)

    def taught_scorer(self, name: str) -> Scorer | None:
        """What scores embeddings as a taught sound, or None if none has that name."""
        return (
            Job((), SavedSounds(self._encoder).scorers([name], AS_DETECTED, AS_EMBEDDED)).result().get(name)
        )

    def warm_up(self) -> None:
        """Load both encoders now rather than on first use."""
        self.embed((np.zeros(1, np.float32), SAMPLE_RATE))
        self.embed_text("silence")


def _listed(texts: str | Sequence[str]) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts


def _items_then_result(job: Job[Item, Result]) -> Generator[Item | Result, None, None]:
    yield from job.items()
    yield job.result()
