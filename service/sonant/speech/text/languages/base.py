"""What the pipeline asks of a language: its tokens, its sounds, and the rules and words of a `Wording`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sonant.speech.text.normalizing.normalizer import normalize
from sonant.speech.text.normalizing.rules import Wording
from sonant.speech.text.pronouncing.pronunciation import in_context, pronounce
from sonant.speech.text.tokenizing.runs import Run
from sonant.speech.text.tokenizing.tokens import Token, split


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Language(Wording):
    name: str
    voice: str  # one that speaks it
    espeak_voice: str
    scripts: tuple[str, ...] = ("LATIN",)  # as Unicode's character names begin
    is_english: bool = False
    is_spaced: bool = True  # has spaces between its words
    groups_digits_by_spaces: bool = True  # 12 345 is one number
    stand_in: str = ""  # a word that `transcribe` is shown in place of one that has only phonemes

    # The stages of the pipeline.

    def tokenize(self, run: Run) -> Iterator[Token]:
        return split(run)

    def normalize(self, tokens: list[Token]) -> list[Token]:
        """The tokens with their `spoken` words. Some may have been split or joined."""
        return normalize(tokens, self)

    def pronounce(self, tokens: Sequence[Token]) -> list[Token]:
        """A sentence's tokens with their `phonemes`."""
        return pronounce(tokens, self)

    # What the pronouncing stage asks.

    def transcribe(self, words: Sequence[str], given: Sequence[str | None]) -> list[str]:
        """The phonemes of each word of a clause. Those of some are `given`."""
        return list(in_context(words, self.espeak_voice))

    def source_of(self, words: Sequence[str]) -> str:
        """Where `transcribe` finds the phonemes of these words."""
        return "espeak"
