"""A rule is a pattern for a whole token, and a function that says it or, given its neighbours, declines."""

import re
from collections.abc import Callable
from functools import cached_property

from sonant.speech.text.tokenizing.tokens import Place

Match = re.Match[str]
Say = Callable[[Match, Place], str | None]


class Rule:
    def __init__(self, pattern: str, say: Say) -> None:
        self._source, self._say = pattern, say

    @cached_property
    def _pattern(
        self,
    ) -> re.Pattern[str]:  # most sentences need few rules, and compiling them all takes 50 ms
        return re.compile(self._source, re.VERBOSE)

    def __call__(self, at: Place) -> str | None:
        found = self._pattern.fullmatch(at[0].text)
        return self._say(found, at) if found else None


def rule(pattern: str) -> Callable[[Say], Rule]:
    return lambda say: Rule(pattern, say)
