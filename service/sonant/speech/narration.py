"""One speech, from its first sentence to its last: what carries over from piece to piece."""

import math
from collections.abc import Generator, Iterator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Never

from sonant.concurrency import pool
from sonant.concurrency.ordering import in_order
from sonant.jobs import Step
from sonant.speech.cast import Cast
from sonant.speech.formats import check_sample_rate
from sonant.speech.loudness import DEFAULT_LUFS, Leveller, check_loudness
from sonant.speech.pieces import Between, Piece, Unit, cut, phoneme_units, text_units
from sonant.speech.results import Chunk
from sonant.speech.speaker import Sound, Speaker, SpokenPiece
from sonant.speech.text import Pause, Phonemizer, find_language
from sonant.speech.text.pronouncing import dictionary
from sonant.speech.text.spans import Document, Voice
from sonant.speech.timeline import Timeline
from sonant_models.kokoro import Kokoro

MODELS = ("kokoro",)
# Two pieces at once keep the cores busier than one, but take more memory, and each takes longer. So only a
# long text is paired, once playback has some ten seconds in hand.
PAIRED_CHARACTERS, PAIRED_AFTER_PHONEMES = 600, 150
PIECES_AT_ONCE = 2
BRIEF_SILENCE_SECONDS = 0.25  # for a text of nothing but marks

SpeechSteps = Generator[Step[Chunk], None, None]


@dataclass(frozen=True)
class _Spoken:
    voice: str
    pieces: list[SpokenPiece]


_Made = _Spoken | Pause | Step[Never]


class Narration:
    """Speaks one or more documents in turn, on one clock and at one level."""

    def __init__(
        self, model: Kokoro, phonemizer: Phonemizer, cast: Cast, sample_rate: int, loudness: float | None
    ) -> None:
        check_sample_rate(sample_rate)
        if loudness is not None:
            check_loudness(loudness)
        cast.style(cast.narrator.name)
        self.phonemizer = phonemizer
        self.cast = cast
        self.voice = cast.narrator
        """The voice in which the next document starts."""
        self._model = model
        self._sample_rate = sample_rate
        self._loudness = loudness
        self._timeline = Timeline(sample_rate)
        self._levellers: dict[str, Leveller] = {}
        self._phonemes_said = 0
        self._rehearsed: dict[Voice, dict[str, Sound | None]] = {}

    def rehearse(self, document: Document) -> None:
        """Make the first sound of a short text that will probably be the first to be said."""
        for item in self._pieces(self._units(document, is_last=False)):
            if isinstance(item, tuple):
                voice, piece = item
                self._rehearsed = {voice: {piece.phonemes: self._speaker(voice).sound_of(piece)}}
                return

    def say(self, document: Document, *, is_last: bool = True, start: int = 0) -> SpeechSteps:
        """Speak a document, which follows any before it, from the offset `start` on."""
        if find_language(self.voice.language).is_english:
            self._model.prepare(meanwhile=dictionary.load)
        self._timeline.continue_with(document.text)
        lufs = DEFAULT_LUFS if self._loudness is None else self._loudness
        yield from self._say(self._units(document, is_last, start), len(document.text) - start, lufs)
        if is_last and self._timeline.is_empty:
            yield self._step(self._timeline.add_silence(BRIEF_SILENCE_SECONDS))

    def say_phonemes(self, phonemes: str) -> SpeechSteps:
        """Unless a loudness was asked for, those that fit the model come out exactly as it says them."""
        self._timeline.continue_with(phonemes)
        if spoken := self._speaker(self.voice).say_verbatim(phonemes):
            yield self._step(self._timeline.add(spoken, self._leveller(self.voice.name, self._loudness)))
        else:
            yield from self._say(phoneme_units(phonemes), len(phonemes), self._loudness)

    def _units(self, document: Document, is_last: bool, start: int = 0) -> Iterator[Unit | Between]:
        items = self.phonemizer.read(document, self.voice.language, start)
        return text_units(items if is_last else chain(items, [Pause(0)]))

    def _pieces(self, units: Iterator[Unit | Between]) -> Iterator[tuple[Voice, Piece] | Pause | Step[Never]]:
        """Each voice's units are cut anew, since the length of a piece depends on the speed."""
        following: Voice | None = self.voice
        while following:
            voice, following = following, None
            for item in cut(units, self._speaker(voice).model_speed, self._phonemes_said):
                if isinstance(item, Voice):
                    following = item
                    break
                yield (voice, item) if isinstance(item, Piece) else item

    def _say(self, units: Iterator[Unit | Between], characters: int, lufs: float | None) -> SpeechSteps:
        is_long = characters > PAIRED_CHARACTERS and pool.size() > 1
        started = self._started(units, PAIRED_AFTER_PHONEMES if is_long else math.inf)
        made: Generator[_Made, None, None] = in_order(started, PIECES_AT_ONCE + 1)
        with closing(made):
            for item in made:
                if isinstance(item, _Spoken):
                    for piece in item.pieces:
                        yield self._step(self._timeline.add(piece, self._leveller(item.voice, lufs)))
                elif isinstance(item, Step):
                    yield Step(position=self._timeline.offset)
                elif item.seconds:
                    yield self._step(self._timeline.add_silence(item.seconds))

    def _started(
        self, units: Iterator[Unit | Between], paired_from: float
    ) -> Iterator[Future[_Made] | _Made]:
        """A piece is made when it is asked for or, after `paired_from` phonemes, a little before."""
        for item in self._pieces(units):
            if isinstance(item, tuple):
                voice, piece = item
                is_paired = self._phonemes_said >= paired_from
                self._phonemes_said += len(piece.phonemes) + 1
                speak = partial(_spoken, voice.name, self._speaker(voice), piece)
                yield pool.submit_large(speak, PIECES_AT_ONCE) if is_paired else speak()
            elif isinstance(item, Step):  # as a future it counts towards how far the text is read ahead
                done = Future[_Made]()
                done.set_result(item)
                yield done
            else:
                yield item

    def _step(self, chunk: Chunk) -> Step[Chunk]:
        return Step((chunk,), self._timeline.offset)

    def _speaker(self, voice: Voice) -> Speaker:
        is_english = find_language(voice.language).is_english
        rehearsed = self._rehearsed.get(voice, {})
        return Speaker(self._model, self.cast.style(voice.name), voice.speed, is_english, rehearsed)

    def _leveller(self, voice: str, lufs: float | None) -> Leveller | None:
        if lufs is not None and voice not in self._levellers:
            self._levellers[voice] = Leveller(lufs, self._sample_rate)
        return self._levellers.get(voice)


def _spoken(voice: str, speaker: Speaker, piece: Piece) -> _Made:
    return _Spoken(voice, speaker.say(piece))
