"""The ends of sentences and clauses, which bound a word's context.

No rule looks past one. So a text that is cut there, as a stream is, has the same words.
"""

import re
from collections.abc import Callable, Iterator

from sonant.speech.text.normalizing.rules import Wording
from sonant.speech.text.tokenizing.tokens import Token

_PLAIN_WORD = re.compile(r"[^\W\d_]{2,}(?:'[a-z]+)?")


def ends_sentence(last: Token, following: Token, may_run_on: Callable[[Token, Token], bool]) -> bool:
    marks = last.closing.rstrip("”)")
    if marks.endswith(("!", "?")):
        return not (last.trail.startswith("!") and (last.text.isdecimal() or len(last.text) == 1))  # 5! = 120
    return marks.endswith(".") and not (last.trail.startswith(".") and may_run_on(last, following))


def ends_clause(last: Token, following: Token) -> bool:
    """A clause ends only between plain words, so "Austin, TX" and "May 3, 2025" hold together."""
    if last.trail.strip("*_") not in (",", ";") or last.sign or following.sign or following.lead.strip("*_"):
        return False
    word = following.text
    is_plain = (
        word in ("a", "I") or word.startswith("I'") or (word == word.lower() and _PLAIN_WORD.match(word))
    )
    return bool(is_plain and _PLAIN_WORD.fullmatch(last.text) and last.text[1:] == last.lower[1:])


def contexts(tokens: list[Token], language: Wording) -> Iterator[list[Token]]:
    """The tokens, in the groups within which rules see one another."""
    start, is_quoted = 0, False
    for end, token in enumerate(tokens[:-1], 1):
        is_quoted = is_quoted or (bool(token.lead) and "“" in token.opening)
        if token.trail and (
            ends_sentence(token, tokens[end], language.may_run_on)
            or (not is_quoted and ends_clause(token, tokens[end]))
        ):
            yield tokens[start:end]
            start, is_quoted = end, False
    yield tokens[start:]
