"""One speech, from its first part to its last: what carries over from piece to piece."""

import math
import re
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, dropwhile, islice, pairwise

import milrun
from sonant.concurrency.ordering import in_order
from sonant.speech.dialogue import Cast, Part, Role
from sonant.speech.formats import check_sample_rate
from sonant.speech.loudness import DEFAULT_LUFS, Leveller, check_loudness
from sonant.speech.pieces import Piece, Unit, cut, phoneme_units, text_units
from sonant.speech.reading import read_part
from sonant.speech.results import Chunk
from sonant.speech.speaker import Sound, Speaker, SpokenPiece
from sonant.speech.text import Pause, Phonemizer, Sentence, find_language
from sonant.speech.timeline import Timeline
from sonant_models.kokoro import Kokoro

# Two pieces at once keep the cores busier than one, but take more memory, and each takes longer. So only a
# long text is paired, once playback has some ten seconds in hand.
PAIRED_CHARACTERS, PAIRED_AFTER_PHONEMES = 600, 150
PIECES_AT_ONCE = 2
BRIEF_SILENCE_SECONDS = 0.25  # for a text of nothing but marks

_CUT_HERE = Pause(0)
_Run = tuple[Role, Iterable[Unit | Pause]]


@dataclass(frozen=True)
class _Job:
    voice: str
    speaker: Speaker
    piece: Piece
    may_be_paired: bool


@dataclass(frozen=True)
class _Spoken:
    voice: str
    pieces: list[SpokenPiece]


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
        self._rehearsed: dict[Role, dict[str, Sound | None]] = {}

    def rehearse(self, text: str, parts: Iterable[Part]) -> None:
        """Make the first sound of a text that will probably be the first to be said."""
        for role, units in islice(self._runs(text, parts, is_last=False), 1):
            speaker = self._speaker(role)
            if isinstance(piece := next(cut(units, speaker.model_speed), None), Piece):
                self._rehearsed = {role: {piece.phonemes: speaker.sound_of(piece)}}

    def say_text(
        self, text: str, parts: Iterable[Part], *, is_last: bool = True, start: int = 0
    ) -> Iterator[Chunk]:
        """Speak the parts of `text`, which follows any text before it, from the offset `start` on."""
        self._timeline.continue_with(text)
        runs = self._runs(text, parts, is_last)
        jobs = self._jobs(_from_offset(runs, start) if start else runs, len(text) - start)
        yield from self._say(jobs, DEFAULT_LUFS if self._loudness is None else self._loudness)
        if is_last and self._timeline.is_empty:
            yield self._timeline.add_silence(BRIEF_SILENCE_SECONDS)

    def say_phonemes(self, phonemes: str) -> Iterator[Chunk]:
        """Unless a loudness was asked for, those that fit the model come out exactly as it says them."""
        role = self.cast.narrator
        self._timeline.continue_with(phonemes)
        if spoken := self._speaker(role).say_verbatim(phonemes):
            yield self._timeline.add(spoken, self._leveller(role.voice, self._loudness))
        else:
            yield from self._say(self._jobs([(role, phoneme_units(phonemes))], len(phonemes)), self._loudness)

    def _runs(self, text: str, parts: Iterable[Part], is_last: bool) -> Iterator[_Run]:
        with_words = (part for part in parts if part.text.strip())
        for part, following in pairwise(chain(with_words, [None])):
            if part:
                items = read_part(part, text, self.phonemizer)
                ends_speech = is_last and following is None
                yield part.role, text_units(items if ends_speech else _running_on(items, part.text))

    def _jobs(self, runs: Iterable[_Run], characters: int) -> Iterator[_Job | Pause]:
        paired_from = PAIRED_AFTER_PHONEMES if characters > PAIRED_CHARACTERS else math.inf
        for role, units in runs:
            speaker = self._speaker(role)
            for item in cut(units, speaker.model_speed, self._phonemes_said):
                if isinstance(item, Piece):
                    job = _Job(role.voice, speaker, item, may_be_paired=self._phonemes_said >= paired_from)
                    self._phonemes_said += len(item.phonemes) + 1
                    yield job
                elif item.seconds:
                    yield item

    def _say(self, jobs: Iterable[_Job | Pause], lufs: float | None) -> Iterator[Chunk]:
        with closing(_done_in_order(jobs)) as results:
            for result in results:
                if isinstance(result, Pause):
                    yield self._timeline.add_silence(result.seconds)
                else:
                    for piece in result.pieces:
                        yield self._timeline.add(piece, self._leveller(result.voice, lufs))

    def _speaker(self, role: Role) -> Speaker:
        is_english = find_language(role.language).is_english
        rehearsed = self._rehearsed.get(role, {})
        return Speaker(self._model, self.cast.style(role.voice), role.speed, is_english, rehearsed)

    def _leveller(self, voice: str, lufs: float | None) -> Leveller | None:
        if lufs is not None and voice not in self._levellers:
            self._levellers[voice] = Leveller(lufs, self._sample_rate)
        return self._levellers.get(voice)


def _from_offset(runs: Iterator[_Run], start: int) -> Iterator[_Run]:
    """The runs from the first word that begins at or after `start`."""
    for role, units in runs:
        rest = dropwhile(lambda unit: isinstance(unit, Pause) or unit.word.offset < start, units)
        if first := next(rest, None):
            yield role, chain([first], rest)
            yield from runs


def _done_in_order(jobs: Iterable[_Job | Pause]) -> Generator[_Spoken | Pause, None, None]:
    """A job is done when its result is asked for or, if it may be paired, a little before."""
    pool = ThreadPoolExecutor(PIECES_AT_ONCE, "sonant-speak")

    def do(job: _Job | Pause) -> _Spoken | Pause:
        return job if isinstance(job, Pause) else _Spoken(job.voice, job.speaker.say(job.piece))

    def start(job: _Job | Pause) -> Future[_Spoken | Pause] | _Spoken | Pause:
        is_paired = isinstance(job, _Job) and job.may_be_paired and milrun.thread_count() > 1
        return pool.submit(do, job) if is_paired else do(job)

    results: Iterator[_Spoken | Pause] = in_order(map(start, jobs), PIECES_AT_ONCE + 1)
    try:
        yield from results
    finally:
        pool.shutdown(wait=False)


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
