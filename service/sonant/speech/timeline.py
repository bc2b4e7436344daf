"""Turning pieces of audio into chunks that follow one another, with the time of each word."""

import re
from collections.abc import Iterator

import numpy as np

from sonant.speech import joins
from sonant.speech.captions import Captions
from sonant.speech.formats import Samples
from sonant.speech.loudness import Leveller
from sonant.speech.pieces import PUNCTUATION
from sonant.speech.results import Chunk, WordTime
from sonant.speech.speaker import SpokenPiece

MIN_WORD_SECONDS = 0.002


class Timeline:
    """Turns one speech's pieces into consecutive chunks, and gives each word its time."""

    def __init__(self, sample_rate: int) -> None:
        self._sample_rate = sample_rate
        self.offset = 0
        """Where the last word so far ends in the text."""
        self._samples_so_far = 0
        self._word_start: float | None = None  # of a word that a cut has left unfinished
        self._last_end = 0.0
        self._text, self._text_offset = "", 0
        self._captions = Captions("")
        self._space = ""

    @property
    def is_empty(self) -> bool:
        return not self._samples_so_far

    def continue_with(self, text: str) -> None:
        """The words that come next are those of `text`, which follows the text before it."""
        self._space = " " if self._text[-1:].isspace() else self._space
        self._text_offset += len(self._text)
        self._text, self._captions = text, Captions(text)

    def add(self, piece: SpokenPiece, leveller: Leveller | None) -> Chunk:
        samples = piece.samples
        if self._sample_rate != joins.RATE:
            import soxr

            # Chunks meet in silence, so each can be resampled alone.
            samples = soxr.resample(samples, joins.RATE, self._sample_rate)
        return self._chunk(leveller.level(samples) if leveller else samples, tuple(self._words(piece)))

    def add_silence(self, seconds: float) -> Chunk:
        return self._chunk(np.zeros(round(seconds * self._sample_rate), np.float32), ())

    def _chunk(self, samples: Samples, words: tuple[WordTime, ...]) -> Chunk:
        self._samples_so_far += len(samples)
        return Chunk(samples, self._sample_rate, words)

    def _words(self, piece: SpokenPiece) -> Iterator[WordTime]:
        now = self._samples_so_far / self._sample_rate
        audible = joins.audible_seconds(piece.samples)
        edges = np.clip(piece.edges, 0, len(piece.samples) / joins.RATE)
        for unit, run in zip(piece.units, re.finditer(r"\S+", piece.phonemes), strict=True):
            start, end = edges[run.start()], edges[run.start() + len(run[0].rstrip(PUNCTUATION))]
            # The last phoneme before a pause is given the pause's frames too.
            heard = audible[(audible >= start) & (audible < end)]
            if len(heard):
                start, end = heard[0], min(end, heard[-1] + joins.BLOCK_SAMPLES / joins.RATE)
            if self._word_start is None:
                self._word_start = max(round(now + float(start), 3), self._last_end)
            if unit.ends_word:
                self._last_end = round(max(now + float(end), self._word_start + MIN_WORD_SECONDS), 3)
                word, caption = unit.word, self._captions.of(unit.word)
                self.offset = self._text_offset + word.offset + len(word.text)
                yield WordTime(
                    word.text,
                    self._word_start,
                    self._last_end,
                    self._text_offset + word.offset,
                    self._space + caption.lstrip() if self._space else caption,
                    unit.after.ends_sentence,
                )
                self._word_start, self._space = None, ""
