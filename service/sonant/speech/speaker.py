"""Having the model say a piece."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonant.speech import joins
from sonant.speech.formats import Samples
from sonant.speech.pieces import Piece, Unit, phoneme_units
from sonant.speech.voices import Style
from sonant_models.kokoro import Kokoro, Utterance

FRAME_SECONDS = Kokoro.SAMPLES_PER_FRAME / Kokoro.SAMPLE_RATE
MAX_PIECE_FRAMES = 640  # 16 s. Memory grows with a piece's length, and some voices are very slow.
# Outside these, time is stretched instead. By 1.5 the model swallows sounds, and near 2 it gets no faster.
MIN_MODEL_SPEED, MAX_MODEL_SPEED = 0.5, 1.3
MAX_VERBATIM_SPEED = 2.0  # for phonemes, whose sender wants the model's own output
# The model starts each sound a little before the frames that it gives to its phoneme.
EARLY_SECONDS = 0.05


@dataclass(frozen=True)
class SpokenPiece:
    """`edges` has the second at which each phoneme starts, then the end."""

    units: tuple[Unit, ...]
    phonemes: str
    samples: Samples
    edges: NDArray[np.float64]


@dataclass(frozen=True)
class Speaker:
    """The model in one voice and at one speed."""

    model: Kokoro
    style: Style
    speed: float

    @property
    def model_speed(self) -> float:
        return min(max(self.speed, MIN_MODEL_SPEED), MAX_MODEL_SPEED)

    def say(self, piece: Piece) -> list[SpokenPiece]:
        """The piece, ready to join the next. One that turns out to last too long comes in parts."""
        utterance = self.model.encode(piece.phonemes, self.style, self.model_speed)
        # The opening silence keeps its natural length: the model fills a longer one with an "uh".
        utterance.durations[0] = math.ceil(utterance.durations[0] * self.model_speed)
        if utterance.durations.sum() > MAX_PIECE_FRAMES:
            return [spoken for half in piece.halves() for spoken in self.say(half)]
        samples, edges = self.model.speak(utterance), _edges(utterance, self.model_speed)
        if self.speed != self.model_speed:
            from sonant.speech.stretch import stretch

            natural = self.model.encode(piece.phonemes, self.style, 1.0)
            tempo = self.speed * float(utterance.durations[1:-1].sum() / natural.durations[1:-1].sum())
            samples, edges = stretch(samples, Kokoro.SAMPLE_RATE, tempo), edges / tempo
        samples, dropped = joins.trim(samples, self.speed)
        samples = np.concatenate([samples, joins.silence(piece.after.seconds / self.speed)])
        return [SpokenPiece(piece.units, piece.phonemes, samples, edges - dropped)]

    def say_verbatim(self, phonemes: str) -> SpokenPiece | None:
        """Exactly the model's output, or None if they do not fit it."""
        if len(phonemes) > Kokoro.MAX_PHONEMES or not MIN_MODEL_SPEED <= self.speed <= MAX_VERBATIM_SPEED:
            return None
        utterance = self.model.encode(phonemes, self.style, self.speed)
        if utterance.durations.sum() > Kokoro.MAX_FRAMES:
            return None
        units = tuple(phoneme_units(phonemes, split_long=False))
        return SpokenPiece(units, phonemes, self.model.speak(utterance), _edges(utterance, self.speed))


def _edges(utterance: Utterance, speed: float) -> NDArray[np.float64]:
    ends = np.cumsum(utterance.durations[:-1], dtype=np.float64)
    return ends * FRAME_SECONDS - EARLY_SECONDS / speed
