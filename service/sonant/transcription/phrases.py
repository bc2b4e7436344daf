"""Judging what the transducer wrote against what the classifier heard, a phrase at a time."""

import itertools
import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonant.audio import Samples
from sonant.transcription.classifier import NO_SPEECH, UNSUPPORTED
from sonant.transcription.cutting import SAMPLE_RATE, Utterance, runs
from sonant.transcription.results import UNCLEAR_TEXT, TranscriptWord
from sonant.transcription.sentences import ends_sentence
from sonant.transcription.words import spelling

FRAME_SECONDS = 0.08
_FRAME_SAMPLES = round(FRAME_SECONDS * SAMPLE_RATE)

_PAUSE_SECONDS = 0.6  # ends a phrase
SURE = 0.8  # the transducer alone is believed at this confidence
_REAL = 1.15  # or else its confidence and the share of speech must add up to this
_WORD_CREDIT = 0.08  # towards that sum, for each further word: a sound gets one or two, or repeats them
# What the model likes to write for a knock, a beep, a bark or a cough.
_GRUNT = re.compile(r"(yeah|[aeou]++h++|[uh]*+m++|huh|ha|\W)++", re.IGNORECASE)
_REAL_GRUNT = 1.4

_WORD_MARGIN_SECONDS = 0.24
_LEAST_MISSED_SECONDS = 0.48
_LEAST_UNCLEAR_SECONDS = 1  # music and machines pass for less

_SURE_OF_LANGUAGE = 0.85
_MOSTLY, _PARTLY = 0.65, 0.3  # shares of speech in an unsupported language
# The net seconds of such speech that it takes to mark a stretch. A name or an abbreviation gives about one.
_EVIDENCE_AMONG_WORDS, _EVIDENCE_ALONE, _EVIDENCE_GOING_ON = 1.5, 0.8, 0.15


@dataclass(frozen=True)
class Phrase:
    """Words between pauses, or speech for which the transducer wrote none."""

    start: float
    end: float
    words: Sequence[TranscriptWord]
    speech_seconds: float
    unsupported_seconds: float

    @property
    def confidence(self) -> float:
        return statistics.geometric_mean(word.probability for word in self.words) if self.words else 0

    @property
    def is_grunt(self) -> bool:
        return bool(self.words) and all(_GRUNT.fullmatch(word.word) for word in self.words)


def phrases_of(
    utterance: Utterance, words: Sequence[TranscriptWord], classes: NDArray[np.float32], longest: float
) -> list[Phrase]:
    """An utterance's phrases, less those invented for a sound. Missed speech is cut to `longest` seconds."""
    origin, speech = utterance.start, 1 - classes[:, NO_SPEECH]
    padded = np.pad(utterance.samples, (0, len(classes) * _FRAME_SAMPLES))[: len(classes) * _FRAME_SAMPLES]
    powers = padded.reshape(-1, _FRAME_SAMPLES).var(axis=1)

    def rows(start: float, end: float) -> slice:
        first, last = (max(round((time - origin) / FRAME_SECONDS), 0) for time in (start, end))
        return slice(min(first, len(classes) - 1), max(last, first + 1))

    def phrase(start: float, end: float, words: Sequence[TranscriptWord] = ()) -> Phrase:
        shares = speech[rows(start, end)].mean(), classes[rows(start, end), UNSUPPORTED].mean()
        return Phrase(start, end, words, *(float(share) * (end - start) for share in shares))

    written = [phrase(group[0].start, group[-1].end, group) for group in _grouped(words)]
    written = [each for each in written if _is_real(each, float(speech[rows(each.start, each.end)].mean()))]
    if all(each.is_grunt and each.confidence < SURE for each in written):
        written = []  # the classifier takes any brief sound between silences for speech
    is_free = np.ones(len(classes), bool)
    for each in written:
        is_free[rows(each.start - _WORD_MARGIN_SECONDS, each.end + _WORD_MARGIN_SECONDS)] = False
    missed = [
        phrase(origin + first * FRAME_SECONDS, min(origin + end * FRAME_SECONDS, utterance.end))
        for free in runs(is_free)
        for first, end in _spoken(speech > 0.5, powers, *free, round(longest / FRAME_SECONDS))
    ]
    missed = [each for each in missed if each.speech_seconds >= _LEAST_MISSED_SECONDS]
    return sorted(written + missed, key=lambda each: each.start)


def by_language(phrases: Sequence[Phrase], follows_unsupported: bool) -> Iterator[tuple[bool, list[Phrase]]]:
    """Runs of an utterance's phrases, each with whether it is in a language that the model lacks."""
    for is_suspect, group in itertools.groupby(phrases, _is_suspect):
        run = list(group)
        needed = _EVIDENCE_ALONE if len(run) == len(phrases) else _EVIDENCE_AMONG_WORDS
        if follows_unsupported and run[0] is phrases[0]:
            needed = _EVIDENCE_GOING_ON
        yield is_suspect and _unsupported_share(run) > _MOSTLY and sum(map(_evidence, run)) >= needed, run


def written_down(phrases: Sequence[Phrase]) -> Iterator[TranscriptWord]:
    """The words of phrases in a supported language, with a note wherever clearly some are missing."""
    for has_words, group in itertools.groupby(phrases, lambda phrase: bool(phrase.words)):
        run = list(group)
        if has_words:
            yield from (word for phrase in run for word in phrase.words)
        elif (
            sum(each.speech_seconds - 2 * each.unsupported_seconds for each in run) >= _LEAST_UNCLEAR_SECONDS
        ):
            yield TranscriptWord(UNCLEAR_TEXT, run[0].start, run[-1].end)


def _is_real(phrase: Phrase, speech_share: float) -> bool:
    if phrase.is_grunt:
        return phrase.confidence + speech_share >= _REAL_GRUNT
    credit = _WORD_CREDIT * (len({spelling(word) for word in phrase.words}) - 1)
    return phrase.confidence >= SURE or phrase.confidence + speech_share + credit >= _REAL


def _is_suspect(phrase: Phrase) -> bool:
    is_too_short_to_tell = phrase.end - phrase.start < _LEAST_MISSED_SECONDS
    return phrase.confidence < _SURE_OF_LANGUAGE and (
        is_too_short_to_tell or _unsupported_share([phrase]) > _PARTLY
    )


def _evidence(phrase: Phrase) -> float:
    """Seconds in an unsupported language, less those in a supported one, and half of those without speech."""
    supported = phrase.speech_seconds - phrase.unsupported_seconds
    return phrase.unsupported_seconds - supported - (phrase.end - phrase.start - phrase.speech_seconds) / 2


def _unsupported_share(phrases: Sequence[Phrase]) -> float:
    return sum(each.unsupported_seconds for each in phrases) / (
        sum(each.speech_seconds for each in phrases) or 1
    )


def _grouped(words: Sequence[TranscriptWord]) -> list[Sequence[TranscriptWord]]:
    cuts = [
        count
        for count, (word, following) in enumerate(itertools.pairwise(words), 1)
        if following.start - word.end >= _PAUSE_SECONDS or ends_sentence(word, following)
    ]
    return [words[first:end] for first, end in itertools.pairwise([0, *cuts, len(words)]) if words]


def _spoken(
    is_speech: NDArray[np.bool_], powers: Samples, first: int, end: int, most: int
) -> list[tuple[int, int]]:
    """The speech among some frames, cut at long pauses, and at quiet moments to `most` frames or fewer."""
    found = first + np.flatnonzero(is_speech[first:end])
    if not len(found):
        return []
    first, end = int(found[0]), int(found[-1]) + 1
    gaps = np.diff(found, append=end)
    if gaps.max() * FRAME_SECONDS > 2 * _PAUSE_SECONDS:
        cut = int(found[gaps.argmax()]) + 1
    elif end - first > most:
        quarter = (end - first) // 4
        middle = powers[first + quarter : end - quarter]
        cut = first + quarter + 1 + int((middle[:-1] + middle[1:]).argmin())
    else:
        return [(first, end)]
    return _spoken(is_speech, powers, first, cut, most) + _spoken(is_speech, powers, cut, end, most)
