"""Having the model say a piece."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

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
# Alone, a syllable gets a stray vowel or a blurred consonant: "cup" is heard as "copy". So it is said after a
# sentence that is then cut away. Brisk voices pause only after the longer one.
CARRIERS = "ðə nˈɛkst wˈɜɹd ɪz ðˈɪs. ", "hˈɪɹ ɪz ðə nˈɛkst wˈɜɹd, sˌO lˈɪsᵊn tə ðˈɪs. "
CARRIER_OPENING_FRAMES, CARRIER_PAUSE_FRAMES = 4, 14

Sound = tuple[Samples, NDArray[np.float64]]
"""The model's samples, and the second at which each phoneme starts."""


@dataclass(frozen=True)
class SpokenPiece:
    """A piece's audio. `edges` has the second at which each phoneme starts, then the end of the last."""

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
    is_english: bool = False
    rehearsed: Mapping[str, Sound | None] = field(default_factory=dict)
    """The sounds that were made before they were needed, keyed by their phonemes."""

    @property
    def model_speed(self) -> float:
        return min(max(self.speed, MIN_MODEL_SPEED), MAX_MODEL_SPEED)

    def say(self, piece: Piece) -> list[SpokenPiece]:
        """Speak a piece, ready to be joined to the next. One that would last too long comes in parts."""
        if (sound := self.sound_of(piece)) is None:
            return [spoken for half in piece.halves() for spoken in self.say(half)]
        samples, edges = sound
        if self.speed != self.model_speed:
            from sonant.speech.stretch import stretch

            natural = self.model.encode(piece.phonemes, self.style, 1.0).durations[1:-1].sum()
            tempo = self.speed * float((edges[-1] - edges[0]) / (natural * FRAME_SECONDS))
            samples, edges = stretch(samples, Kokoro.SAMPLE_RATE, tempo), edges / tempo
        samples, dropped = joins.trim(samples, self.speed)
        samples = np.concatenate([samples, joins.silence(piece.after.seconds / self.speed)])
        return [SpokenPiece(piece.units, piece.phonemes, samples, edges - dropped)]

    def sound_of(self, piece: Piece) -> Sound | None:
        """Run the model on a piece. Returns None if the piece would last too long."""
        if piece.phonemes in self.rehearsed:
            return self.rehearsed[piece.phonemes]
        if self.is_english and piece.is_lone_syllable and (sound := self._after_carrier(piece.phonemes)):
            return sound
        utterance = self.model.encode(piece.phonemes, self.style, self.model_speed)
        # The opening silence keeps its natural length: the model fills a longer one with an "uh".
        utterance.durations[0] = math.ceil(utterance.durations[0] * self.model_speed)
        if utterance.durations.sum() > MAX_PIECE_FRAMES:
            return None
        return self.model.speak(utterance), _edges(utterance, self.model_speed)

    def say_verbatim(self, phonemes: str) -> SpokenPiece | None:
        """Speak phonemes exactly as the model does. Returns None if they do not fit the model."""
        if len(phonemes) > Kokoro.MAX_PHONEMES or not MIN_MODEL_SPEED <= self.speed <= MAX_VERBATIM_SPEED:
            return None
        utterance = self.model.encode(phonemes, self.style, self.speed)
        if utterance.durations.sum() > Kokoro.MAX_FRAMES:
            return None
        units = tuple(phoneme_units(phonemes, split_long=False))
        return SpokenPiece(units, phonemes, self.model.speak(utterance), _edges(utterance, self.speed))

    def _after_carrier(self, phonemes: str) -> Sound | None:
        """Say the phonemes after a sentence, and cut that away. None if the voice leaves no pause there."""
        for carrier in CARRIERS:
            utterance = self.model.encode(carrier + phonemes, self.style, self.model_speed)
            durations, stop = utterance.durations, carrier.index(".") + 1  # the opening silence comes first
            durations[0], durations[stop] = CARRIER_OPENING_FRAMES, CARRIER_PAUSE_FRAMES
            samples, pause_start = self.model.speak(utterance), int(durations[:stop].sum())
            pause = joins.silent_frames(samples)[pause_start : pause_start + CARRIER_PAUSE_FRAMES]
            if pause.any():
                first = pause_start + int(np.flatnonzero(pause)[-1])
                edges = _edges(utterance, self.model_speed)[len(carrier) :] - first * FRAME_SECONDS
                return samples[first * Kokoro.SAMPLES_PER_FRAME :], edges
        return None


def _edges(utterance: Utterance, speed: float) -> NDArray[np.float64]:
    ends = np.cumsum(utterance.durations[:-1], dtype=np.float64)
    return ends * FRAME_SECONDS - EARLY_SECONDS / speed
