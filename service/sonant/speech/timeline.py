"""Turning pieces of audio into chunks that follow one another, with the time of each word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonant.speech import joins
from sonant.speech.captions import Captions
from sonant.speech.pieces import PUNCTUATION, Unit
from sonant.speech.results import Chunk, Samples, WordTime

# The model starts each sound a little before the frames that it gives to its phoneme.
EARLY_SECONDS = 0.05
MIN_WORD_SECONDS = 0.002


@dataclass(frozen=True)
class Take:
    """A piece as it was spoken. `edges` has the second at which each phoneme starts, then the end."""

    units: tuple[Unit, ...]
    phonemes: str
    samples: Samples
    edges: NDArray[np.float64]


class Timeline:
    """The clock of one text's speech."""

    def __init__(self, text: str, sample_rate: int) -> None:
        self._captions = Captions(text)
        self._sample_rate = sample_rate
        self._samples_so_far = 0
        self._word_start: float | None = None  # of a word that a cut has left unfinished
        self._last_end = 0.0

    def add(self, take: Take) -> Chunk:
        return self._chunk(take.samples, tuple(self._words(take)))

    def add_silence(self, seconds: float) -> Chunk:
        return self._chunk(joins.silence(seconds), ())

    def _chunk(self, samples: Samples, words: tuple[WordTime, ...]) -> Chunk:
        if self._sample_rate != joins.RATE:
            import soxr

            # Chunks meet in silence, so each can be resampled alone.
            samples = soxr.resample(samples, joins.RATE, self._sample_rate)
        self._samples_so_far += len(samples)
        return Chunk(samples, self._sample_rate, words)

    def _words(self, take: Take) -> Iterator[WordTime]:
        now = self._samples_so_far / self._sample_rate
        audible = joins.audible_seconds(take.samples)
        edges = np.clip(take.edges, 0, len(take.samples) / joins.RATE)
        for unit, run in zip(take.units, re.finditer(r"\S+", take.phonemes), strict=True):
            start, end = edges[run.start()], edges[run.start() + len(run[0].rstrip(PUNCTUATION))]
            # The last phoneme before a pause is given the pause's frames too.
            heard = audible[(audible >= start) & (audible < end)]
            if len(heard):
                start, end = heard[0], min(end, heard[-1] + joins.BLOCK_SAMPLES / joins.RATE)
            if self._word_start is None:
                self._word_start = max(round(now + float(start), 3), self._last_end)
            if unit.ends_word:
                self._last_end = round(max(now + float(end), self._word_start + MIN_WORD_SECONDS), 3)
                word = unit.word
                yield WordTime(
                    word.text,
                    self._word_start,
                    self._last_end,
                    word.offset,
                    self._captions.of(word),
                    unit.after.ends_sentence,
                )
                self._word_start = None
