"""Transcribing, for a program: speech as text, with the time of each word."""

from collections.abc import Generator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sonant.audio import Source
from sonant.settings import Settings
from sonant.sound import Analysis
from sonant.sound.encoder import Encoder
from sonant.transcription.analysis import TranscriptionAnalysis
from sonant.transcription.cutting import SAMPLE_RATE
from sonant.transcription.results import Transcript, TranscriptSegment
from sonant.transcription.turns import TurnDetector

if TYPE_CHECKING:
    from sonant.sound import Embedder
    from sonant_models.parakeet import Parakeet


class Transcriber:
    """Parakeet, in this process. It loads on first use, and any number of threads may share one Transcriber.

    A source is a path, bytes, a binary file, `(samples, rate)` or `(iterable of blocks, rate)`.
    `channel`, counted from 1, is the only one heard; without it, all are mixed.
    `sounds` adds what is heard between the words, such as `[dog barking]`. Only that needs CLAP.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._encoder = Encoder(self.settings)

    @cached_property
    def _embedder(self) -> "Embedder":
        from sonant.sound import Embedder

        return Embedder(self.settings)

    @cached_property
    def _model(self) -> "Parakeet":
        from sonant_models.parakeet import Parakeet

        return Parakeet(self._encoder.store)

    def transcription(
        self, *, channel: int | None = None, sounds: bool = False
    ) -> Analysis[TranscriptSegment, Transcript]:
        """The jobs behind `transcribe` and `stream`, and one for many sources."""
        return TranscriptionAnalysis(
            self._encoder, self._model, channel, self._embedder.detection() if sounds else None
        )

    def transcribe(self, source: Source, *, channel: int | None = None, sounds: bool = False) -> Transcript:
        """The text of a whole recording, with its segments and words."""
        return self.transcription(channel=channel, sounds=sounds).job(source).result()

    def stream(
        self, source: Source, *, channel: int | None = None, sounds: bool = False
    ) -> Generator[TranscriptSegment, None, None]:
        """Each segment as it is made. Memory does not grow with the recording's length."""
        return self.transcription(channel=channel, sounds=sounds).stream_job(source).items()

    def turns(self, sample_rate: int, silence_seconds: float | None = None) -> TurnDetector:
        """For one side of a conversation, whose audio is handed over as it arrives."""
        return TurnDetector(self._model, sample_rate, silence_seconds)

    def warm_up(self) -> None:
        """Load the model now rather than on first use."""
        self.transcribe((np.sin(np.arange(SAMPLE_RATE // 2, dtype=np.float32)), SAMPLE_RATE))
