"""Finding a speaker's turns in live audio, with each turn's text ready soon after it ends.

Loudness says when to ask the model, and the model says whether a sound is speech. It hears a turn while that
goes on, and again as soon as a pause begins, so little is left to do once the pause is long enough.
"""

import itertools
import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import soxr
from numpy.typing import ArrayLike

from sonant.audio import Samples
from sonant.audio.arrays import as_array
from sonant.audio.channels import Mixer
from sonant.audio.checks import check_layout
from sonant.jobs import Job, Step
from sonant.transcription.analysis import MODEL
from sonant.transcription.cutting import (
    FLOOR_TICKS,
    SAMPLE_RATE,
    TICK_SAMPLES,
    TICKS_PER_SECOND,
    Meter,
    Utterance,
)
from sonant.transcription.phrases import SURE
from sonant.transcription.recognition import Draft, Recognizer, encode
from sonant.transcription.results import UNCLEAR_TEXT, TranscriptWord
from sonant.transcription.sentences import ends_sentence
from sonant.transcription.words import spliced

if TYPE_CHECKING:
    from sonant_models.parakeet import Parakeet

# In ticks of 20 ms.
_MARGIN = 15  # of audio around speech, and for the model to tell that a word has begun
_FADE = 3  # a word's ends are quieter than a pause need be
_PAUSE = 10  # so long a pause may be the end of the turn
_FIRST_POLL, _IDLE_POLL, _TURN_POLL = 20, 35, 125  # how long a sound goes on before the model is asked
_SECOND_POLL = 10  # after doubtful words
_IDLE_WINDOW = 100  # what is heard of a sound that has not been speech so far
_SETTLING, _LONGEST, _OVERLAP = 200, 300, 100  # held audio may be cut, must be cut, and is heard twice

_SENTENCE_GAP_SECONDS = 0.2
_PAUSE_DEPTH = 10 ** (-30 / 10)  # so far below the voice, any sound counts as a pause


@dataclass(frozen=True)
class TurnStart:
    time: float


@dataclass(frozen=True)
class TurnEnd:
    time: float


@dataclass(frozen=True)
class TurnWords:
    """The next words of the turn, which will not change. The last follow its end, and may be none."""

    words: Sequence[TranscriptWord]
    is_last: bool = False


TurnEvent: TypeAlias = TurnStart | TurnEnd | TurnWords
_Steps: TypeAlias = Generator[Step[TurnEvent], None, None]


class TurnDetector:
    """Call `feed` as audio arrives. Run each call's job to its end before the next call.

    A turn ends after `silence_seconds` without speech. If that is None, only `commit` ends it.
    """

    def __init__(self, model: "Parakeet", sample_rate: int, silence_seconds: float | None) -> None:
        check_layout(sample_rate, 1)
        self.silence_seconds = silence_seconds
        self._model, self._mixer = model, Mixer(None)
        self._resampler = soxr.ResampleStream(sample_rate, SAMPLE_RATE, 1)
        self._meter = Meter()
        self._samples: Samples = np.empty(0, np.float32)  # from `_first` on
        self._first = self._now = 0
        self._powers: list[float] = []  # of each tick from `_first` to `_now`, or 0 if it is not sounding
        self._reset()

    def feed(self, samples: ArrayLike) -> Job[TurnEvent, None]:
        """What these samples show. Give all that has arrived, since later audio may save a hearing.

        They are shaped [frames] or [frames, channels]. Integers use their type's range.
        """

        def work() -> _Steps:
            if len(block := as_array(samples)):
                yield from self._feed(self._mixer.mix(block), is_last=False)

        return Job((MODEL,), work())

    def commit(self) -> Job[TurnEvent, None]:
        """End the turn now."""

        def work() -> _Steps:
            yield from self._feed(np.empty(0, np.float32), is_last=True)
            self._resampler.clear()
            yield from self._end()
            self._drop(self._now)

        return Job((MODEL,), work())

    def _reset(self) -> None:
        self._in_turn = self._is_noisy = False
        self._quiet_power = 0.0
        self._sound_end = self._speech_end = self._heard_end = self._doubt_end = self._now
        self._next_poll = math.inf
        self._draft: Draft | None = None  # the latest hearing of the held audio
        self._is_mended = False
        self._overlapping: list[TranscriptWord] = []  # from before a cut, for the start of the held audio
        self._overlap_end = 0.0

    @property
    def _pause(self) -> int:
        return self._now - self._sound_end

    @property
    def _has_unheard_sound(self) -> bool:
        return self._sound_end > self._heard_end

    def _feed(self, samples: Samples, *, is_last: bool) -> _Steps:
        self._samples = np.concatenate([self._samples, self._resampler.resample_chunk(samples, is_last)])
        fresh = self._samples[len(self._powers) * TICK_SAMPLES :]
        if not (count := len(fresh) // TICK_SAMPLES):
            return
        powers, sounding = self._meter.measure(fresh[: count * TICK_SAMPLES].reshape(count, -1))
        end = self._now + count
        for power in (powers * sounding).tolist():
            self._now += 1
            self._powers.append(power)
            if power > self._quiet_power:
                self._sound_end = self._now
            if self._in_turn or self.silence_seconds is None:
                yield from self._follow_turn(is_newest=self._now == end)
            else:
                yield from self._await_speech()

    def _await_speech(self) -> _Steps:
        if self._has_unheard_sound:
            self._next_poll = min(self._next_poll, self._now + _FIRST_POLL)
            if self._pause >= _PAUSE or self._now >= self._next_poll:
                yield from self._listen_for_speech()
        elif self._pause > _PAUSE + _MARGIN:
            self._drop(self._now - _MARGIN)
            self._draft, self._next_poll = None, math.inf

    def _listen_for_speech(self) -> _Steps:
        self._drop(self._now - _IDLE_WINDOW)
        draft = self._hear()
        spoken = [word for word in Recognizer(self._model).words(draft) if word.word != UNCLEAR_TEXT]
        if not spoken:  # music is asked about less often
            self._next_poll = self._now + (_FIRST_POLL if len(self._powers) < _IDLE_WINDOW else _IDLE_POLL)
            yield Step()
            return
        if not self._believe(draft):  # hear them again, even if no more sound comes
            self._next_poll, self._heard_end = self._now + _SECOND_POLL, self._first
            yield Step()
            return
        self._in_turn = True
        self._learn_level(draft)
        before = self._powers[: max(_tick_at(spoken[0].start) - self._first, 0)][-2 * _MARGIN :]
        self._is_noisy = sum(power > self._quiet_power for power in before) > _MARGIN
        self._plan_poll(draft)
        yield Step((TurnStart(spoken[0].start),))

    def _believe(self, draft: Draft) -> bool:
        """A note of music may pass for a word once. So while a sound goes on, doubtful words must recur."""
        is_repeated, self._doubt_end = self._now < self._doubt_end, self._now + _IDLE_WINDOW
        is_clear = any(each.confidence >= SURE and not each.is_grunt for each in draft.phrases)
        return is_clear or is_repeated or self._pause >= _PAUSE

    def _follow_turn(self, *, is_newest: bool) -> _Steps:
        if self._pause >= self._silence + _FADE:
            yield from self._end()
            return
        is_full = len(self._powers) >= _LONGEST
        is_due = is_newest if self._pause >= _PAUSE else self._now >= self._next_poll
        if self._has_unheard_sound and (is_due or is_full):
            draft = self._hear()
            yield Step()
            self._learn_level(draft)
            # Where other sounds fill the pauses, only the model can tell that the turn has ended.
            if self._now >= self._plan_poll(draft):
                yield from self._end()
            elif self._pause >= _PAUSE or len(self._powers) >= _SETTLING:
                yield from self._settle(self._words())
        elif is_full:
            yield from self._settle(self._words())
        elif not (self._has_unheard_sound or self._draft or self._overlapping):
            self._drop(self._now - _MARGIN)

    @property
    def _silence(self) -> float:
        return math.inf if self.silence_seconds is None else self.silence_seconds * TICKS_PER_SECOND

    def _learn_level(self, draft: Draft) -> None:
        if draft.phrases and self._in_turn:
            times = draft.phrases[0].start, draft.phrases[-1].end
            first, end = (max(_tick_at(time) - self._first, 0) for time in times)
            self._quiet_power = _PAUSE_DEPTH * float(np.quantile(self._powers[first:end] or [0], 0.9))

    def _plan_poll(self, draft: Draft) -> float:
        """Plan the next hearing, and give the tick at which the turn ends unless that finds more speech."""
        ends = [phrase.end for phrase in draft.phrases] + [word.end for word in self._overlapping]
        self._speech_end = _tick_at(max(ends)) if ends else self._speech_end
        deadline = self._speech_end + self._silence + _MARGIN
        is_noisy = self._is_noisy or self._now < FLOOR_TICKS  # until then, the meter takes any hiss for sound
        is_unsure = is_noisy or self._now - self._speech_end > _MARGIN or not self._in_turn
        self._next_poll = deadline if is_unsure else self._now + _TURN_POLL
        return deadline

    def _end(self) -> _Steps:
        yield Step((TurnEnd(self._now / TICKS_PER_SECOND),))
        if self._has_unheard_sound:
            self._hear()
        words = self._words()
        self._drop(self._now - _MARGIN)
        self._reset()
        yield Step((TurnWords(words, is_last=True),))

    def _hear(self) -> Draft:
        samples = self._samples[: len(self._powers) * TICK_SAMPLES]
        utterance = Utterance(self._first / TICKS_PER_SECOND, samples, is_cut_off=True)
        (self._draft,) = Recognizer(self._model).decode([encode(self._model, utterance)])
        self._heard_end, self._is_mended = self._now, False
        return self._draft

    def _words(self) -> list[TranscriptWord]:
        """The words of all the held audio."""
        if self._draft is None:
            return self._overlapping
        recognizer = Recognizer(self._model)
        if self._draft.doubts and not self._is_mended:
            self._draft, self._is_mended = recognizer.mend(self._draft), True
        words = recognizer.words(self._draft)
        if not self._overlapping:
            return words
        return spliced(self._overlapping, words, self._draft.utterance.start, self._overlap_end)

    def _settle(self, words: list[TranscriptWord]) -> _Steps:
        """Let go of the start of a long turn, so that no hearing is long, and give its words."""
        gaps = [
            _tick_at((word.end + following.start) / 2)
            for word, following in itertools.pairwise(words)
            if following.start - word.end >= _SENTENCE_GAP_SECONDS and ends_sentence(word, following)
        ]
        if len(self._powers) < _SETTLING:
            return
        if self._pause >= 2 * _MARGIN:
            cut, count = self._now - _MARGIN, len(words)
        elif (is_at_gap := gaps and self._now - gaps[-1] < _SETTLING) or len(self._powers) >= _LONGEST:
            cut = gaps[-1] if is_at_gap else self._now - _OVERLAP
            count = sum(word.end <= cut / TICKS_PER_SECOND for word in words)
        else:
            return
        self._drop(cut)
        self._overlapping, self._overlap_end = words[count:], self._heard_end / TICKS_PER_SECOND
        self._draft = None
        if count:
            yield Step((TurnWords(words[:count]),))

    def _drop(self, tick: int) -> None:
        """Forget the audio before a tick."""
        if (count := tick - self._first) > 0:
            self._first, self._samples = tick, self._samples[count * TICK_SAMPLES :]
            del self._powers[:count]


def _tick_at(seconds: float) -> int:
    return round(seconds * TICKS_PER_SECOND)
