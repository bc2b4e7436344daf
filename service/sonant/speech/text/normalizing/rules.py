"""A rule is a pattern for a whole token, and a function that says the token or, given its context, declines.

Tokens are immutable. A rule returns its words and what it consumed, and the normalizer applies them.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sonant.speech.text.tokenizing.tokens import Token
from sonant.speech.text.values import Date, Duration, Fraction, Measure, Money, Time

_NOTHING = Token("")


class Place:
    """A token among its neighbours: `at[0]` is the token, and `at[-1]` the one before, or an empty one."""

    __slots__ = ("_tokens", "index", "language")

    def __init__(self, tokens: Sequence[Token], index: int, language: "Wording") -> None:
        self._tokens, self.index, self.language = tokens, index, language

    def __getitem__(self, step: int) -> Token:
        return self._tokens[self.index + step] if 0 <= self.index + step < len(self._tokens) else _NOTHING

    def moved(self, step: int) -> "Place":
        return Place(self._tokens, self.index + step, self.language)

    def holding(self, token: Token) -> "Place":
        """The same place in a copy of the text that has `token` there."""
        tokens = (*self._tokens[: self.index], token, *self._tokens[self.index + 1 :])
        return Place(tokens, self.index, self.language)

    def near(self, start: int, stop: int) -> str:
        """The text of the tokens from `self[start]` up to `self[stop]`, with spaces between them."""
        return " ".join(self[step].text for step in range(start, stop))

    @property
    def is_inside(self) -> bool:
        return 0 <= self.index < len(self._tokens)

    @property
    def is_alone(self) -> bool:
        return len(self._tokens) == 1

    @property
    def before(self) -> str:
        """The word before, unless punctuation comes between."""
        return "" if self[-1].trail.strip("*_") else self[-1].text

    @property
    def after(self) -> str:
        """The word after, unless punctuation comes between."""
        return "" if self[0].trail.strip("*_") or "(" in self[1].lead else self[1].text


class Expansion(NamedTuple):
    """A rule's words, and what it consumed beyond its own token."""

    words: str
    joined: int = 0  # how many later tokens the words say too: "5 km" becomes one written word
    following: tuple["Expansion", ...] = ()  # for the tokens after those, which stay words of their own
    lead: str = ""  # consumed punctuation before the token: the apostrophe of '80s
    trail: str = ""  # after it, or after the last that is joined: the stop of "Dr."
    gap: str = ""  # after the token before: the stop of "Main St. NW"
    pause_before: bool = False
    pause_after: bool = False
    rule: str = ""  # its name, which `Rule` fills in


Match = re.Match[str]
Said = Expansion | str | None  # plain words where nothing more is consumed, and None to decline


class Rule:
    def __init__(self, pattern: str, say: Callable[[Match, Place], Said]) -> None:
        self._source, self._say = pattern, say
        self.name = f"{say.__module__.rpartition('.')[2]}.{say.__name__}"

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled on first use: most sentences need few rules, and compiling them all takes 50 ms."""
        return re.compile(self._source, re.VERBOSE)

    def expand(self, found: Match, at: Place) -> Expansion | None:
        said = self._say(found, at)
        if isinstance(said, str):
            return Expansion(said, rule=self.name) if said else None
        return said and said._replace(rule=said.rule or self.name)


def rule(pattern: str) -> Callable[[Callable[[Match, Place], Said]], Rule]:
    return lambda say: Rule(pattern, say)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Wording(ABC):
    """The part of a language that the normalizer and the shared rules use."""

    tag: str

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

    def retokenize(self, tokens: list[Token]) -> list[Token]:
        """The tokens as the rules should see them."""
        return tokens

    def adjust(self, said: Expansion, at: Place) -> Expansion:
        """A rule's result, with what holds for every rule of the language."""
        return said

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
