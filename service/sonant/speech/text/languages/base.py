"""What the pipeline asks of a language: its tokens, its rules, its words for values, and its sounds."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sonant.speech.text.normalizing.normalizer import normalize
from sonant.speech.text.normalizing.rules import Expansion, Place, Rule, Said
from sonant.speech.text.pronouncing.pronunciation import in_context, pronounce
from sonant.speech.text.tokenizing.runs import Run
from sonant.speech.text.tokenizing.tokens import Token, split
from sonant.speech.text.values import Date, Duration, Fraction, Measure, Money, Time


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Language(ABC):
    tag: str
    name: str
    voice: str  # one that speaks it
    espeak_voice: str
    scripts: tuple[str, ...] = ("LATIN",)  # as Unicode's character names begin
    is_english: bool = False
    is_spaced: bool = True  # has spaces between its words
    groups_digits_by_spaces: bool = True  # 12 345 is one number
    stand_in: str = ""  # a word that `transcribe` is shown in place of one that has only phonemes

    # For tokens with a digit, and without. The first rule that answers is taken, so narrow ones come first.
    number_rules: tuple[Rule, ...]
    word_rules: tuple[Rule, ...]

    between: frozenset[str] = frozenset()  # after these, a range is said with "and"
    day_first: bool = True  # 3/4 is in April
    day_ending: str = ""  # a pattern for what may follow a day's digits, as in 3rd
    date_cues: frozenset[str] = frozenset()  # words that are followed by a date
    date_time_joint: str = ", "
    time_endings: frozenset[str] = frozenset()  # they follow a time and complete it, as "pm" does
    marks_hours_with_h: bool = True  # as in 14h30
    hour_words: frozenset[str] = frozenset()  # they follow a time, and its words include them

    # The stages of the pipeline.

    def tokenize(self, run: Run) -> Iterator[Token]:
        return split(run)

    def normalize(self, tokens: list[Token]) -> list[Token]:
        """The tokens with their `spoken` words. Some may have been split or joined."""
        return normalize(tokens, self)

    def pronounce(self, tokens: Sequence[Token]) -> list[Token]:
        """A sentence's tokens with their `phonemes`."""
        return pronounce(tokens, self)

    # What those stages ask.

    def retokenize(self, tokens: list[Token]) -> list[Token]:
        """The tokens as the rules should see them."""
        return tokens

    def adjust(self, said: Expansion, at: Place) -> Expansion:
        """A rule's result, with what holds for every rule of the language."""
        return said

    def transcribe(self, words: Sequence[str], given: Sequence[str | None]) -> list[str]:
        """The phonemes of each word of a clause. Those of some are `given`."""
        return list(in_context(words, self.espeak_voice))

    def source_of(self, words: Sequence[str]) -> str:
        """Where `transcribe` finds the phonemes of these words."""
        return "espeak"

    @abstractmethod
    def may_run_on(self, last: Token, following: Token) -> bool:
        """Whether the full stop between the tokens may be an abbreviation's, and so end no sentence."""

    # What the shared date and time rules ask.

    @abstractmethod
    def month_number(self, name: str, /) -> int | None: ...

    @abstractmethod
    def is_date(self, written: str, at: Place) -> bool:
        """Whether two numbers that could be a date, such as 3/4 or 5/2020, are one here."""

    @abstractmethod
    def expects_time(self, at: Place) -> bool:
        """Whether the words around say that a number such as 9.30 or 1:30:05 is a time of day."""

    def stop_after_time(self, at: Place) -> str:
        """The full stop of "5p.m.", if it does not end the sentence too."""
        return ""

    # Words for values. Rules and `say-as` both use these.

    def word_for(self, name: str) -> str:
        """Its word for a symbol or a joining word, given the English one."""
        return name

    def range_word(self, at: Place) -> str:
        return self.word_for("and" if at.before.lower() in self.between else "to")

    @abstractmethod
    def say_number(self, written: str, /) -> str:
        """Digits with no sign or mark."""

    def say_cardinal(self, n: int, at: Place) -> Said:
        """The words for a number that counts something."""
        return f"{self.word_for('minus') * (n < 0)} {self.say_number(str(abs(n)))}"

    @abstractmethod
    def say_ordinal(self, n: int, at: Place) -> str: ...

    @abstractmethod
    def say_letters(self, letters: str) -> str: ...

    @abstractmethod
    def say_phone(self, groups: Sequence[str]) -> str: ...

    @abstractmethod
    def say_fraction(self, fraction: Fraction) -> str: ...

    @abstractmethod
    def say_date(self, date: Date, at: Place, *, day_first: bool) -> str:
        """`day_first` is the order in which it was written."""

    @abstractmethod
    def say_time(self, time: Time, *, is_bare: bool = False) -> str:
        """A bare time needs no word such as "o'clock": what follows completes it."""

    @abstractmethod
    def say_duration(self, duration: Duration) -> str: ...

    @abstractmethod
    def say_amount(self, amount: Money | Measure) -> str | None:
        """None if the language does not know the currency or the unit."""
