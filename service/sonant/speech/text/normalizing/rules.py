"""A rule is a pattern for a whole token, and a function that says the token or, given its context, declines.

Tokens are immutable. A rule returns its words and what it consumed, and the normalizer applies them.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from sonant.speech.text.tokenizing.tokens import Token

if TYPE_CHECKING:
    from sonant.speech.text.languages import Language

_NOTHING = Token("")


class Place:
    """A token among its neighbours: `at[0]` is the token, and `at[-1]` the one before, or an empty one."""

    __slots__ = ("_tokens", "index", "language")

    def __init__(self, tokens: Sequence[Token], index: int, language: "Language") -> None:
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
