"""One speech, from its first part to its last: what carries over from piece to piece."""

import re
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import chain, pairwise

import milrun
from sonant.in_order import in_order
from sonant.speech.dialogue import Cast, Part, Role
from sonant.speech.formats import check_sample_rate
from sonant.speech.loudness import DEFAULT_LUFS, Leveller, check_loudness
from sonant.speech.pieces import Piece, Unit, cut, phoneme_units, text_units
from sonant.speech.reading import read_part
from sonant.speech.results import Chunk
from sonant.speech.speaker import Speaker, SpokenPiece
from sonant.speech.text import Pause, Phonemizer, Sentence
from sonant.speech.timeline import Timeline
from sonant_models.kokoro import Kokoro

# Two pieces at once keep the cores busier than one, but each takes longer. By now playback is 30 s behind.
PAIRED_AFTER_PHONEMES = 500
PIECES_AT_ONCE = 2
BRIEF_SILENCE_SECONDS = 0.25  # for a text of nothing but marks

_CUT_HERE = Pause(0)
_Spoken = tuple[str, list[SpokenPiece]] | Pause
"""A voice's name and what it said."""


class Narration:
    def __init__(
        self, model: Kokoro, phonemizer: Phonemizer, cast: Cast, sample_rate: int, loudness: float | None
    ) -> None:
        check_sample_rate(sample_rate)
        if loudness is not None:
            check_loudness(loudness)
        cast.style(cast.narrator.voice)
        self.phonemizer = phonemizer
        self.cast = cast
        self._model = model
        self._sample_rate = sample_rate
        self._loudness = loudness
        self._timeline = Timeline(sample_rate)
        self._levellers: dict[str, Leveller] = {}
        self._phonemes_said = 0

    def say_text(self, text: str, parts: Iterable[Part], *, is_last: bool = True) -> Iterator[Chunk]:
        """Speak the parts of `text`, which follows any text before it."""
        self._timeline.continue_with(text)
        said = (part for part in parts if part.text.strip())
        runs = (
            (part.role, text_units(self._sentences(part, text, is_last and following is None)))
            for part, following in pairwise(chain(said, [None]))
            if part
        )
        yield from self._say(runs, DEFAULT_LUFS if self._loudness is None else self._loudness)
        if is_last and self._timeline.is_empty:
            yield self._timeline.add_silence(BRIEF_SILENCE_SECONDS)

    def say_phonemes(self, phonemes: str) -> Iterator[Chunk]:
        """Unless a loudness was asked for, those that fit the model come out exactly as it says them."""
        role = self.cast.narrator
        self._timeline.continue_with(phonemes)
        if spoken := self._speaker(role).say_verbatim(phonemes):
            yield self._timeline.add(spoken, self._leveller(role.voice, self._loudness))
        else:
            yield from self._say([(role, phoneme_units(phonemes))], self._loudness)

    def _sentences(self, part: Part, text: str, is_last: bool) -> Iterator[Sentence | Pause]:
        items = read_part(part, text, self.phonemizer)
        return items if is_last else _running_on(items, part.text)

    def _say(
        self, runs: Iterable[tuple[Role, Iterable[Unit | Pause]]], lufs: float | None
    ) -> Iterator[Chunk]:
        pool = ThreadPoolExecutor(PIECES_AT_ONCE, "sonant-speak")
        results: Generator[_Spoken, None, None] = in_order(self._jobs(runs, pool), PIECES_AT_ONCE + 1)
        try:
            with closing(results):
                for result in results:
                    if isinstance(result, Pause):
                        yield self._timeline.add_silence(result.seconds)
                        continue
                    voice, pieces = result
                    yield from (self._timeline.add(piece, self._leveller(voice, lufs)) for piece in pieces)
        finally:
            pool.shutdown(wait=False)

    def _jobs(
        self, runs: Iterable[tuple[Role, Iterable[Unit | Pause]]], pool: ThreadPoolExecutor
    ) -> Iterator[Future[_Spoken] | _Spoken]:
        def say(voice: str, speaker: Speaker, piece: Piece) -> _Spoken:
            return voice, speaker.say(piece)

        paired_from = self._phonemes_said + PAIRED_AFTER_PHONEMES
        for role, units in runs:
            speaker = self._speaker(role)
            for piece in cut(units, speaker.model_speed, self._phonemes_said):
                if isinstance(piece, Pause):
                    yield from [piece] if piece.seconds else []
                    continue
                is_paired = self._phonemes_said >= paired_from and milrun.thread_count() > 1
                self._phonemes_said += len(piece.phonemes) + 1
                yield (
                    pool.submit(say, role.voice, speaker, piece)
                    if is_paired
                    else say(role.voice, speaker, piece)
                )

    def _speaker(self, role: Role) -> Speaker:
        return Speaker(self._model, self.cast.style(role.voice), role.speed)

    def _leveller(self, voice: str, lufs: float | None) -> Leveller | None:
        if lufs is not None and voice not in self._levellers:
            self._levellers[voice] = Leveller(lufs, self._sample_rate)
        return self._levellers.get(voice)


def _running_on(items: Iterable[Sentence | Pause], text: str) -> Iterator[Sentence | Pause]:
    """The items of a text that more follows, ending as its punctuation and line breaks say."""
    words = text.rstrip()
    is_punctuated = bool(re.search(r"[.!?…,;:。！？][\"'”’)*_]*$", words[-8:]))
    ends_paragraph = text.count("\n", len(words)) > is_punctuated
    for item, following in pairwise(chain(items, [_CUT_HERE])):
        if following is _CUT_HERE and isinstance(item, Sentence):
            item = replace(item, ends_paragraph=ends_paragraph)
        yield item
    yield _CUT_HERE
