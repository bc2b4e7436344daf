"""What embedding, classifying and detecting share: each runs as a job, on one source or on many."""

import math
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sonant.audio import AudioInfo, Source
from sonant.audio.channels import check_channel
from sonant.errors import SonantError
from sonant.jobs import Job, Step
from sonant.sound.encoder import Encoder, Hearing, Listener, Preparation

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Outcome(Generic[Result]):
    """What became of one source among many: it has either a result or an error."""

    result: Result | None
    error: SonantError | None
    info: AudioInfo


@dataclass(frozen=True)
class Method(Generic[Item, Result]):
    """How each source is heard, once the labels and examples are ready."""

    listener: Listener[Any]
    summarize: Callable[[Hearing[Any]], Generator[Step[Item], None, Result]]
    """Turns the steps of `listener` into the analysis's own steps and result."""
    max_seconds: float = math.inf


@dataclass(frozen=True)
class Analysis(Generic[Item, Result]):
    """A kind of hearing with its options chosen. A step's position is in seconds of the current source."""

    _encoder: Encoder
    _models: tuple[str, ...]
    _channel: int | None
    _prepare: Callable[[], Preparation[Method[Item, Result]]]
    _combine: Callable[[list[Item], Result], Result]

    def __post_init__(self) -> None:
        check_channel(self._channel)

    def stream_job(self, source: Source) -> Job[Item, Result]:
        """A job that keeps no items, so that its memory does not grow with the source."""

        def work() -> Generator[Step[Item], None, Result]:
            method = yield from self._prepare()
            with closing(self._hear([source], method)) as hearings:
                return (yield from method.summarize(next(hearings)))

        return Job(self._models, work()).paced()

    def job(self, source: Source) -> Job[Item, Result]:
        """A job whose result also holds all of its items."""
        return self.stream_job(source).collected(self._combine)

    def batch_job(self, sources: Iterable[Source]) -> Job[Outcome[Result], None]:
        """A job with an item for each source, in order. It goes on past a source that cannot be read."""

        def work() -> Generator[Step[Outcome[Result]], None, None]:
            method = yield from self._prepare()
            with closing(self._hear(sources, method)) as hearings:
                for hearing in hearings:
                    job, result = Job((), method.summarize(hearing)).collected(self._combine), None
                    try:
                        yield from (Step((), step.position) for step in job.steps())
                        result = job.result()
                    except SonantError as error:
                        if error is not hearing.error:  # the model has failed, and not this source
                            raise
                    yield Step((Outcome(result, hearing.error, hearing.info),))

        return Job(self._models, work()).paced()

    def _hear(
        self, sources: Iterable[Source], method: Method[Item, Result]
    ) -> Generator[Hearing[Any], None, None]:
        return self._encoder.hear(sources, method.listener, self._channel, method.max_seconds)
