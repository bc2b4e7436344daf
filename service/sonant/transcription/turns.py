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

from sonant.audio import Samples
from sonant.jobs import Job, Step
from sonant.transcription.analysis import MODEL
from sonant.transcription.cutting import SAMPLE_RATE, TICK_SAMPLES, TICKS_PER_SECOND, Meter, Utterance
from sonant.transcription.recognition import Draft, Recognizer, encode
from sonant.transcription.results import UNCLEAR_TEXT, TranscriptWord
from sonant.transcription.sentences import ends_sentence
from sonant.transcription.words import spliced

if TYPE_CHECKING:
    from sonant_models.parakeet import Parakeet

# In ticks of 20 ms.
_MARGIN = 15  # a word's edges may be under the noise floor
_PAUSE = 10  # may be the end of the turn
_FIRST_POLL, _IDLE_POLL, _TURN_POLL = 20, 35, 125  # how long a sound goes on before the model is asked
_IDLE_WINDOW = 100
_SETTLING, _LONGEST, _OVERLAP = 200, 300, 100

_SENTENCE_GAP_SECONDS = 0.2
_PAUSE_DEPTH = 10 ** (-30 / 10)  # below the voice, whatever else is heard
_MEASURED_TICKS = 3000  # at once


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
        self.silence_seconds = silence_seconds
        self._model = model
        self._resampler = soxr.ResampleStream(sample_rate, SAMPLE_RATE, 1)
        self._meter = Meter()
        self._samples: Samples = np.empty(0, np.float32)  # from `_first` on
        self._first = self._now = 0
        self._powers: list[float] = []  # of each tick from `_first` to `_now`, or 0 if it is not sounding
        self._reset()

    def feed(self, samples: Samples) -> Job[TurnEvent, None]:
        """What these samples show. Give all that has arrived, since later audio may save a hearing."""
        return Job((MODEL,), self._feed(samples))

    def commit(self) -> Job[TurnEvent, None]:
        """End the turn now."""

        def work() -> _Steps:
            yield from self._feed(np.empty(0, np.float32), is_last=True)
            yield from self._end()

        return Job((MODEL,), work())

    def clear(self) -> None:
        """Forget the turn so far."""
        self._drop(self._now)
        self._reset()

    def _reset(self) -> None:
        self._in_turn = self._is_noisy = False
        self._quiet_power = 0.0
        self._sound_end = self._heard_end = self._now
        self._next_poll = math.inf
        self._draft: Draft | None = None
        self._is_mended = False
        self._overlapping: list[TranscriptWord] = []  # the words that the held audio starts with
        self._overlap_end = 0.0

    def _feed(self, samples: Samples, *, is_last: bool = False) -> _Steps:
        self._samples = np.concatenate([self._samples, self._resampler.resample_chunk(samples, is_last)])
        if is_last:
            self._resampler.clear()
        end = self._first + len(self._samples) // TICK_SAMPLES
        while count := min(end - self._now, _MEASURED_TICKS):
            fresh = self._samples[len(self._powers) * TICK_SAMPLES :][: count * TICK_SAMPLES]
            powers, sounding = self._meter.measure(fresh.reshape(count, -1))
            for power in (powers * sounding).tolist():
                self._now += 1
                self._powers.append(power)
                if power > self._quiet_power:
                    self._sound_end = self._now
                    self._next_poll = min(self._next_poll, self._now + _TURN_POLL)
                yield from self._tick(is_newest=self._now == end and not is_last)

    def _tick(self, *, is_newest: bool) -> _Steps:
        pause, has_news = self._now - self._sound_end, self._sound_end > self._heard_end
        if self.silence_seconds is not None and not self._in_turn:
            yield from self._await_speech(pause, has_news)
        elif self.silence_seconds is not None and pause >= self.silence_seconds * TICKS_PER_SECOND:
            yield from self._end()
        elif not has_news and self._draft is None and not self._overlapping:
            self._drop(self._now - _MARGIN)
        elif self._now - self._first >= _LONGEST or (has_news and pause >= _PAUSE and is_newest):
            yield from self._follow(mend=True)
        elif (
            self.silence_seconds is not None and has_news and pause < _PAUSE and self._now >= self._next_poll
        ):
            yield from self._follow(mend=False)

    def _await_speech(self, pause: int, has_news: bool) -> _Steps:
        if not has_news:
            self._drop(self._now - (_MARGIN if pause > _PAUSE + _MARGIN else _IDLE_WINDOW))
            self._next_poll = math.inf
            return
        self._next_poll = min(self._next_poll, self._now + _FIRST_POLL)
        if pause < _PAUSE and self._now < self._next_poll:
            return
        self._drop(self._now - _IDLE_WINDOW)
        draft = self._hear()
        spoken = [word for word in Recognizer(self._model).words(draft) if word.word != UNCLEAR_TEXT]
        if not spoken:
            self._next_poll = self._now + (_FIRST_POLL if len(self._powers) < _IDLE_WINDOW else _IDLE_POLL)
            self._draft = None
            yield Step()
            return
        self._in_turn = True
        self._judge(draft)
        lead = self._powers[: max(self._tick_at(spoken[0].start) - self._first, 0)][-_MARGIN * 2 :]
        self._is_noisy = sum(power > self._quiet_power for power in lead) > _MARGIN
        self._judge(draft)
        yield Step((TurnStart(spoken[0].start),))

    def _follow(self, *, mend: bool) -> _Steps:
        """Hear the turn so far. If other sounds fill its pauses, only this can tell that it has ended."""
        if self._sound_end > self._heard_end or self._draft is None:
            self._hear()
            yield Step()
        assert self._draft
        speech_end = self._judge(self._draft)
        if self._now >= self._deadline(speech_end):
            yield from self._end()
        elif mend or self._now - self._first >= _SETTLING:
            words = self._settle(self._words())
            yield Step((TurnWords(words),) if words else ())

    def _judge(self, draft: Draft) -> int:
        """Learn the voice's level from a hearing, plan the next, and give the tick at which speech ended."""
        ends = [phrase.end for phrase in draft.phrases] + [word.end for word in self._overlapping]
        speech_end = self._tick_at(max(ends)) if ends else self._first
        if draft.phrases and self.silence_seconds is not None:
            first = max(self._tick_at(draft.phrases[0].start) - self._first, 0)
            voice = self._powers[first : speech_end - self._first]
            self._quiet_power = _PAUSE_DEPTH * float(np.quantile(voice or [0], 0.9))
        is_trailing = self._is_noisy or self._now - speech_end > _MARGIN
        self._next_poll = self._deadline(speech_end) if is_trailing else self._now + _TURN_POLL
        return speech_end

    def _deadline(self, speech_end: int) -> float:
        """The model cannot tell a word that has only just begun, so it is given a margin."""
        if self.silence_seconds is None:
            return math.inf
        return speech_end + self.silence_seconds * TICKS_PER_SECOND + _MARGIN

    def _end(self) -> _Steps:
        yield Step((TurnEnd(self._now / TICKS_PER_SECOND),))
        if self._sound_end > self._heard_end or (self._draft is None and self._overlapping):
            self._hear()
        words = self._words()
        self._drop(self._now - min(self._now - self._sound_end + _MARGIN * self._in_turn, _MARGIN))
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

    def _settle(self, words: list[TranscriptWord]) -> list[TranscriptWord]:
        """Let go of the start of a long turn, so that no hearing is long, and give its words."""
        if self._now - self._first < _SETTLING:
            return []
        gaps = [
            self._tick_at((word.end + following.start) / 2)
            for word, following in itertools.pairwise(words)
            if following.start - word.end >= _SENTENCE_GAP_SECONDS and ends_sentence(word, following)
        ]
        if self._now - self._sound_end >= 2 * _MARGIN:
            cut, self._overlapping = self._now - _MARGIN, []
            self._drop(cut)
            self._draft = None
            return words
        if gaps and self._now - gaps[-1] < _SETTLING:
            cut = gaps[-1]
        elif self._now - self._first >= _LONGEST:
            cut = self._now - _OVERLAP
        else:
            return []
        self._drop(cut)
        count = sum(word.end <= cut / TICKS_PER_SECOND for word in words)
        self._overlapping, self._overlap_end, self._draft = words[count:], self._now / TICKS_PER_SECOND, None
        return words[:count]

    def _drop(self, tick: int) -> None:
        """Forget the audio before a tick."""
        if (count := tick - self._first) > 0:
            self._first, self._samples = tick, self._samples[count * TICK_SAMPLES :]
            del self._powers[:count]

    @staticmethod
    def _tick_at(seconds: float) -> int:
        return round(seconds * TICKS_PER_SECOND)
