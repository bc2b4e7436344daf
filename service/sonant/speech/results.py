"""What the synthesizer gives back."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonant import limits
from sonant.errors import InvalidInput

Samples = NDArray[np.float32]


def check_sample_rate(sample_rate: int) -> None:
    if not limits.MIN_SPEECH_RATE <= sample_rate <= limits.MAX_SPEECH_RATE:
        raise InvalidInput(
            f"The sample rate must be from {limits.MIN_SPEECH_RATE} to {limits.MAX_SPEECH_RATE} Hz, "
            f"not {sample_rate}."
        )


@dataclass(frozen=True, slots=True)
class WordTime:
    """A word as written, `offset` characters into the text. Times are seconds from the speech's start."""

    word: str
    start: float
    end: float
    offset: int
    caption: str
    """The word with its punctuation and any space before it, so that captions join into the text."""
    ends_sentence: bool


@dataclass(frozen=True, eq=False)
class Chunk:
    """Mono audio, and the words that end in it."""

    samples: Samples
    sample_rate: int
    words: tuple[WordTime, ...]

    @property
    def duration(self) -> float:
        return len(self.samples) / self.sample_rate


class Speech(Chunk):
    """All of a text's chunks, joined."""

    def save(self, path: str | Path) -> None:
        """Write an audio file, in the format that the name's suffix stands for."""
        from sonant.files import atomic_write
        from sonant.speech.formats import format_of, open_encoder

        audio_format = format_of(Path(path))
        with atomic_write(Path(path)) as file, open_encoder(file, audio_format, self.sample_rate) as write:
            write(self.samples)
