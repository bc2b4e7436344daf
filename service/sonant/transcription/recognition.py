"""Running Parakeet on utterances, and again on any speech in them that it skipped or was unsure of."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sonant.transcription.classifier import classify
from sonant.transcription.cutting import SAMPLE_RATE, Utterance
from sonant.transcription.phrases import Phrase, by_language, phrases_of, written_down
from sonant.transcription.results import UNSUPPORTED_TEXT, TranscriptWord
from sonant.transcription.sentences import ends_sentence
from sonant.transcription.words import tightened, words_of

if TYPE_CHECKING:
    from sonant_models.parakeet import Parakeet

_QUIETEST_PEAK = 0.25  # the features have a fixed floor, which quieter audio would sink into
_PAUSE_SAMPLES = 4800  # without a pause after it, a last word may be dropped
_RETRIES = 2
_RETRY_MARGIN_SECONDS = 0.24
_LONGEST_MISSED_SECONDS = 6.4
_DOUBTFUL = 0.88  # a confidence
_LEAST_DOUBT_SECONDS, _LONGEST_RETRY_SECONDS = 1, 8


@dataclass(frozen=True, eq=False)
class EncodedUtterance:
    utterance: Utterance
    frames: NDArray[np.float32]
    classes: NDArray[np.float32]


def encode(model: "Parakeet", utterance: Utterance) -> EncodedUtterance:
    """Nearly all of the work."""
    peak = float(np.abs(utterance.samples).max(initial=1e-9))
    samples = utterance.samples * np.float32(np.clip(peak, _QUIETEST_PEAK, 1) / peak)
    frames = model.encode(np.pad(samples, (0, _PAUSE_SAMPLES * utterance.is_cut_off)))
    return EncodedUtterance(utterance, frames, classify(frames))


@dataclass(frozen=True, eq=False)
class Draft:
    """What the model first made of an utterance, and the same after its `doubts` were heard again."""

    utterance: Utterance
    phrases: list[Phrase]
    doubts: list[list[Phrase]]
    mended: list[Phrase]


class Recognizer:
    """Finds the words of one source's utterances. A note, such as of another language, is one "word".

    `decode` and `mend` may run in any thread, ahead of their turn. `words` takes the drafts in order.
    """

    def __init__(self, model: "Parakeet") -> None:
        self._model = model
        self._follows_unsupported = False

    def decode(self, batch: Sequence[EncodedUtterance]) -> list[Draft]:
        found = zip(batch, self._phrases(batch, _LONGEST_MISSED_SECONDS), strict=True)
        return [Draft(each.utterance, phrases, self._doubts(phrases), phrases) for each, phrases in found]

    def mend(self, draft: Draft) -> Draft:
        """Replace phrases by what the model makes of them alone, if that is better.

        Among other sentences it may skip one, or drift into English. What it skips again is tried in halves.
        """
        phrases, doubts = list(draft.phrases), draft.doubts
        for _ in range(_RETRIES):
            retries = [encode(self._model, _excerpt(draft.utterance, doubt, phrases)) for doubt in doubts]
            tried, doubts = doubts, []
            for doubt, again in zip(tried, self._phrases(retries, _LONGEST_MISSED_SECONDS / 2), strict=True):
                again = [each for each in again if not each.is_grunt]  # pressed, it writes one for any noise
                if _merit(again) > _merit(doubt) or (len(again) > 1 and not _merit(doubt)):
                    index = phrases.index(doubt[0])
                    phrases[index : index + len(doubt)] = again
                    doubts += [[each] for each in again if not each.words]
        return replace(draft, mended=phrases)

    def words(self, draft: Draft) -> list[TranscriptWord]:
        # The doubts were chosen before the language of the utterance before was known.
        if (doubts := self._doubts(draft.phrases)) != draft.doubts:
            draft = self.mend(replace(draft, doubts=doubts))
        words: list[TranscriptWord] = []
        for is_unsupported, run in by_language(draft.mended, self._follows_unsupported):
            if is_unsupported:
                words.append(TranscriptWord(UNSUPPORTED_TEXT, run[0].start, run[-1].end))
            else:
                words += written_down(run)
        if words:
            self._follows_unsupported = words[-1].word == UNSUPPORTED_TEXT
        return words

    def _phrases(self, batch: Sequence[EncodedUtterance], longest: float) -> list[list[Phrase]]:
        found = []
        for each, tokens in zip(batch, self._model.decode([each.frames for each in batch]), strict=True):
            utterance = each.utterance
            words = [tightened(word, utterance) for word in words_of(tokens, utterance.start, utterance.end)]
            found.append(phrases_of(utterance, words, each.classes, longest))
        return found

    def _doubts(self, phrases: list[Phrase]) -> list[list[Phrase]]:
        runs = by_language(phrases, self._follows_unsupported)
        return [each for is_unsupported, run in runs if not is_unsupported for each in _doubtful_runs(run)]


def _doubtful_runs(phrases: Sequence[Phrase]) -> Iterator[list[Phrase]]:
    """Short runs of phrases that have no words, or of whose words the model is unsure."""
    runs: list[list[Phrase]] = [[]]
    for phrase in phrases:
        is_doubtful = phrase.confidence < _DOUBTFUL
        if runs[-1] and not (is_doubtful and _goes_on(runs[-1], phrase)):
            runs.append([])
        if is_doubtful:
            runs[-1].append(phrase)
    for run in runs:
        if sum(each.speech_seconds for each in run) > _LEAST_DOUBT_SECONDS or not all(
            each.words for each in run
        ):
            yield run


def _goes_on(run: Sequence[Phrase], phrase: Phrase) -> bool:
    """Whether a phrase belongs with those before it. After a break, it may be in another language."""
    last = run[-1]
    if last.words and phrase.words:
        is_break = ends_sentence(last.words[-1], phrase.words[0])
    else:
        is_break = phrase.start - last.end > 2 * _RETRY_MARGIN_SECONDS
    return not is_break and phrase.end - run[0].start <= _LONGEST_RETRY_SECONDS


def _merit(phrases: Sequence[Phrase]) -> float:
    """How much speech has words, counting each phrase by how sure of them the model is."""
    return sum(phrase.speech_seconds * phrase.confidence for phrase in phrases)


def _excerpt(utterance: Utterance, doubt: Sequence[Phrase], phrases: Sequence[Phrase]) -> Utterance:
    """The audio of some phrases, set in silence. Its margins stop halfway to the phrases beside it."""
    start, end = doubt[0].start - _RETRY_MARGIN_SECONDS, doubt[-1].end + _RETRY_MARGIN_SECONDS
    for before, after in itertools.pairwise(phrases):
        between = (before.end + after.start) / 2
        start = max(start, between) if after is doubt[0] else start
        end = min(end, between) if before is doubt[-1] else end
    first, last = (max(round((time - utterance.start) * SAMPLE_RATE), 0) for time in (start, end))
    samples = np.pad(utterance.samples[first:last], (_PAUSE_SAMPLES, 0))
    return Utterance(utterance.start + (first - _PAUSE_SAMPLES) / SAMPLE_RATE, samples, is_cut_off=True)
