"""Text or phonemes to speech."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded
from sonant.settings import Settings
from sonant.speech import joins
from sonant.speech.formats import check_sample_rate
from sonant.speech.pieces import PUNCTUATION, Piece, cut, phoneme_units, text_units
from sonant.speech.results import Chunk, Speech
from sonant.speech.text import Pause, Phonemizer, Sentence, read_lexicon
from sonant.speech.timeline import EARLY_SECONDS, Take, Timeline
from sonant.speech.voices import DEFAULT_VOICE, Voices
from sonant_models.kokoro import Kokoro, Utterance

SAMPLE_RATE = Kokoro.SAMPLE_RATE
FRAME_SECONDS = Kokoro.SAMPLES_PER_FRAME / SAMPLE_RATE
MAX_PIECE_FRAMES = 640  # 16 s. Memory grows with a piece's length, and some voices are very slow.
# Outside these, time is stretched instead. By 1.5 the model swallows sounds, and near 2 it gets no faster.
MIN_MODEL_SPEED, MAX_MODEL_SPEED = 0.5, 1.3
MAX_VERBATIM_SPEED = 2.0  # for phonemes, whose sender wants the model's own output


@dataclass(frozen=True)
class _Manner:
    style: NDArray[np.float32]
    speed: float

    @property
    def model_speed(self) -> float:
        return min(max(self.speed, MIN_MODEL_SPEED), MAX_MODEL_SPEED)


class Synthesizer:
    """Speaks with Kokoro. One serves any number of threads, and loads the model when it first speaks."""

    def __init__(self, settings: Settings | None = None) -> None:
        self._settings = settings = settings or Settings()
        self._phonemizer = Phonemizer(read_lexicon(settings.lexicon) if settings.lexicon else None)
        self.voices = Voices(settings)

    @cached_property
    def model(self) -> Kokoro:
        return Kokoro(self._settings.store)

    def warm_up(self) -> None:
        """Load the model and the front end now, so that the first real text does not wait for them."""
        self.synthesize("Ready.")

    def phonemize(self, text: str, *, voice: str = DEFAULT_VOICE, language: str | None = None) -> str:
        """The phonemes that `text` is spoken as."""
        return " ".join(
            s.phonemes
            for s in self.sentences(text, voice=voice, language=language)
            if isinstance(s, Sentence)
        )

    def sentences(
        self, text: str, *, voice: str = DEFAULT_VOICE, language: str | None = None
    ) -> Iterator[Sentence | Pause]:
        """The text's sentences and pauses, read as they are needed. Bad input raises at the call."""
        _check_length(text)
        language = language or self.voices.language_of(voice)
        self._phonemizer.check(text, language)
        return self._phonemizer.sentences(text, language)

    def stream(
        self,
        text: str | None = None,
        *,
        phonemes: str | None = None,
        voice: str = DEFAULT_VOICE,
        speed: float = 1.0,
        language: str | None = None,
        sample_rate: int = SAMPLE_RATE,
    ) -> Iterator[Chunk]:
        """The speech in chunks, each made when it is asked for. Bad input raises at the call."""
        if not limits.MIN_SPEED <= speed <= limits.MAX_SPEED:
            raise InvalidInput(
                f"The speed must be from {limits.MIN_SPEED} to {limits.MAX_SPEED:g}, not {speed}."
            )
        check_sample_rate(sample_rate)
        manner, timeline = (
            _Manner(self.voices.style(voice), speed),
            Timeline(text or phonemes or "", sample_rate),
        )
        if text is not None and phonemes is None:
            units = text_units(self.sentences(text, voice=voice, language=language))
            return self._speak(cut(units, manner.model_speed), manner, timeline)
        if text is None and phonemes is not None:
            return self._speak_phonemes(self._checked(phonemes), manner, timeline)
        raise InvalidInput("Give either text or phonemes" + (", not both." if text is not None else "."))

    def synthesize(
        self,
        text: str | None = None,
        *,
        phonemes: str | None = None,
        voice: str = DEFAULT_VOICE,
        speed: float = 1.0,
        language: str | None = None,
        sample_rate: int = SAMPLE_RATE,
    ) -> Speech:
        """All of `stream`'s chunks as one."""
        chunks = list(
            self.stream(
                text, phonemes=phonemes, voice=voice, speed=speed, language=language, sample_rate=sample_rate
            )
        )
        samples = np.concatenate([chunk.samples for chunk in chunks])
        return Speech(samples, sample_rate, tuple(word for chunk in chunks for word in chunk.words))

    def _checked(self, phonemes: str) -> str:
        _check_length(phonemes)
        phonemes = re.sub(r"[^\S ]", " ", phonemes.rstrip("\r\n"))
        if not phonemes.strip(PUNCTUATION + " "):
            raise InvalidInput("The phonemes are empty. Give at least one sound.")
        if unknown := set(phonemes) - self.model.vocabulary.keys():
            raise InvalidInput(
                f"These symbols are not in Kokoro's alphabet: {', '.join(map(repr, sorted(unknown)[:10]))}. "
                "Give words as text, or see what /phonemize makes of them."
            )
        return phonemes

    def _speak_phonemes(self, phonemes: str, manner: _Manner, timeline: Timeline) -> Iterator[Chunk]:
        """Those that fit the model come out exactly as it says them."""
        if len(phonemes) <= Kokoro.MAX_PHONEMES and MIN_MODEL_SPEED <= manner.speed <= MAX_VERBATIM_SPEED:
            utterance = self.model.encode(phonemes, manner.style, manner.speed)
            if utterance.durations.sum() <= Kokoro.MAX_FRAMES:
                units = tuple(phoneme_units(phonemes, split_long=False))
                yield timeline.add(
                    Take(units, phonemes, self.model.speak(utterance), _edges(utterance, manner.speed))
                )
                return
        yield from self._speak(cut(phoneme_units(phonemes), manner.model_speed), manner, timeline)

    def _speak(self, pieces: Iterable[Piece | Pause], manner: _Manner, timeline: Timeline) -> Iterator[Chunk]:
        for piece in pieces:
            if isinstance(piece, Pause):
                yield timeline.add_silence(piece.seconds)
                continue
            utterance = self.model.encode(piece.phonemes, manner.style, manner.model_speed)
            # The opening silence keeps its natural length: the model fills a longer one with an "uh".
            utterance.durations[0] = math.ceil(utterance.durations[0] * manner.model_speed)
            if utterance.durations.sum() > MAX_PIECE_FRAMES:
                yield from self._speak(piece.halves(), manner, timeline)
            else:
                yield timeline.add(self._take(piece, utterance, manner))

    def _take(self, piece: Piece, utterance: Utterance, manner: _Manner) -> Take:
        samples, edges = self.model.speak(utterance), _edges(utterance, manner.model_speed)
        if manner.speed != manner.model_speed:
            from sonant.speech.stretch import stretch

            natural = self.model.encode(piece.phonemes, manner.style, 1.0)
            tempo = manner.speed * float(utterance.durations[1:-1].sum() / natural.durations[1:-1].sum())
            samples, edges = stretch(samples, SAMPLE_RATE, tempo), edges / tempo
        samples, dropped = joins.trim(samples, manner.speed)
        samples = np.concatenate([samples, joins.silence(piece.after.seconds / manner.speed)])
        return Take(piece.units, piece.phonemes, samples, edges - dropped)


def _edges(utterance: Utterance, speed: float) -> NDArray[np.float64]:
    ends = np.cumsum(utterance.durations[:-1], dtype=np.float64)
    return ends * FRAME_SECONDS - EARLY_SECONDS / speed


def _check_length(text: str) -> None:
    if len(text) > limits.MAX_TEXT_CHARACTERS:
        raise LimitExceeded(
            f"The text has {len(text):,} characters, and the limit is {limits.MAX_TEXT_CHARACTERS:,}. "
            "Send it in parts."
        )
