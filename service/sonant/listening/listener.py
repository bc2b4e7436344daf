"""Listening, for a program: sounds and words as they happen."""

import threading
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING, Self

from sonant.audio.channels import check_channel
from sonant.errors import InvalidInput
from sonant.listening.reports import Report
from sonant.listening.session import Session
from sonant.listening.sounds import LiveDetection
from sonant.listening.sources import Blocks, LiveSource, blocks_of, fill
from sonant.settings import Settings
from sonant.sound.detection import THRESHOLD
from sonant.sound.encoder import Encoder
from sonant.transcription import Transcriber

if TYPE_CHECKING:
    from sonant_models import ModelStore
    from sonant_models.parakeet import Parakeet

_CLOSING_SECONDS = 0.3  # for a device to be closed; a pipe that is silent cannot be woken


class Listener:
    """CLAP and Parakeet on live audio, in this process. Any number of threads may share one Listener."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._encoder = Encoder(self.settings)

    def session(
        self,
        labels: str | Sequence[str] | None = None,
        *,
        words: bool = False,
        events: bool = True,
        threshold: float = THRESHOLD,
    ) -> Session:
        """What is behind `listen`, for a caller that brings the audio itself."""
        given = [labels] if isinstance(labels, str) else labels or []
        if not events and (given or not words):
            raise InvalidInput("Without events, there must be words and no labels. Leave events on.")
        detection = LiveDetection(self._encoder, given, threshold) if events else None
        return Session(detection, (lambda: self._parakeet) if words else None)

    def listen(
        self,
        source: LiveSource = None,
        labels: str | Sequence[str] | None = None,
        *,
        words: bool = False,
        events: bool = True,
        threshold: float = THRESHOLD,
        channel: int | None = None,
    ) -> "Listening":
        """Report sounds, and with `words` the speech, as they happen. Without labels, everyday sounds.

        A source is a `Microphone` (None is the default one), a stream's URL, a path, a binary file such as a
        pipe, or `(iterable of blocks, rate)`. `channel`, counted from 1, is the only one heard.
        """
        check_channel(channel)
        session = self.session(labels, words=words, events=events, threshold=threshold)
        return Listening(session, blocks_of(source, channel), channel, self._encoder.store)

    @cached_property
    def _parakeet(self) -> "Parakeet":
        from sonant_models.parakeet import Parakeet

        Transcriber(self.settings).warm_up()  # or the first words would wait for the model to load
        return Parakeet(self._encoder.store)


class Listening:
    """The reports of one source, which is read in a thread of its own from the first `next` on."""

    def __init__(self, session: Session, blocks: Blocks, channel: int | None, store: "ModelStore") -> None:
        self._session = session
        self._reports = _reports(session, blocks, channel, store)

    @property
    def is_prepared(self) -> bool:
        """Whether the models have been loaded."""
        return self._session.is_prepared

    def stop(self) -> None:
        """End the audio here. The reports of what has arrived still come. Any thread may call this."""
        self._session.backlog.end()

    def close(self) -> None:
        """Let go of the source, and report nothing more."""
        self._reports.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Report:
        return next(self._reports)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _reports(
    session: Session, blocks: Blocks, channel: int | None, store: "ModelStore"
) -> Generator[Report, None, None]:
    backlog, job = session.backlog, session.job()
    reader = threading.Thread(target=fill, args=(backlog, blocks, channel), name="sonant-listen", daemon=True)
    reader.start()
    try:
        if not all(map(store.is_ready, job.models)):  # a source that cannot be read costs no download
            backlog.wait_until_ready()
            if backlog.error and backlog.is_empty:
                raise backlog.error
        with closing(job.steps()) as steps:
            for step in steps:
                yield from step.items
                if session.is_idle:
                    backlog.wait_until_ready()
    finally:
        backlog.end()
        reader.join(_CLOSING_SECONDS)
