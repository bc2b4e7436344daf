"""Ordinals and Roman numerals."""

import re

from sonant.speech.text.characters import ROMAN, roman_value
from sonant.speech.text.languages.international.numerals import (
    MAX_RANK,
    cardinal,
    gender_of,
    is_noun,
    ordinal,
)
from sonant.speech.text.languages.international.wording import Wording, wording
from sonant.speech.text.normalizing.rules import Match, rule
from sonant.speech.text.tokenizing.tokens import Place
from sonant.speech.text.wordlists import word_set

_QUEENS = word_set("isabel isabelle élisabeth elisabeth elizabeth catherine marie anne marguerite beatriz")
_KINGS = word_set(
    """carlos felipe fernando alfonso enrique juan pedro jaime luis pablo pío león francisco charles louis
    henri philippe françois napoléon pie paul jean léon george georges carlo enrico federico filippo luigi
    paolo pio leone umberto emanuele napoleone francesco joão paulo manuel afonso henrique josé leão jorge"""
)
_NOT_NUMERALS = word_set("CD DC MC MD MM CM CV DI LI MI MIX DIV CC CI CLI XL XXX VI")
_IS_MEASURED = r"(?i)temp[eé]r|[aá]ngul|angol|angle|grad|máxim|mínim|massim|minim|fait|hace|faz|fa\b"


def _rank(n: int, form: str, at: Place, words: Wording) -> str:
    if form == "masculine" and is_noun(at.after, words) and at.before.lower() not in words.labels:
        form = "masculine-adjective"  # el tercer piso
    return ordinal(n, words, form)


@rule(r"(\d{1,4}|\d\.\d{3})\.?([^\d-]{1,5})(?:-(\D+))?")
def ordinal_number(found: Match, at: Place) -> str | None:
    words, n, ending = wording(at.tag), int(found[1].replace(".", "")), found[2]
    if ending not in words.rank_endings or not 0 < n <= MAX_RANK or at.after in ("C", "F", "c"):
        return None
    if ending in "°º" and "." not in found[0] and _is_degrees(n, ending, at, words):
        return None
    if n == 2 and ending in ("nd", "nde") and words.locale == "fr":
        return f"seco{ending}"
    return f"{_rank(n, words.rank_endings[ending], at, words)} {found[3] or ''}"


def _is_degrees(n: int, mark: str, at: Place, words: Wording) -> bool:
    before = at.before.lower()
    is_measured = re.search(_IS_MEASURED, " ".join(at[-step].text for step in range(1, 5)))
    if before in words.labels or (before in words.masculine_articles and before[-1] not in "si"):
        return False
    if is_measured or re.fullmatch("(?i)nor[dt]e?|su[drl]|est[e]?|[lo]este|ovest|ouest|[NSEOW]", at.after):
        return True
    if mark == "º":
        return n > 10 and bool(at.before) and not is_noun(at.after, words) and at.after != "de"
    return n > 3 and (words.locale == "fr" or not is_noun(at.after, words))


@rule(rf"({ROMAN})(e|ème|er|re|ère|º|ª|°)?(?:[-–]({ROMAN})e?)?|([ivx]{{2,6}})")
def roman(found: Match, at: Place) -> str | None:
    words, written, ending = wording(at.tag), found[1] or found[4], found[2]
    n, before = roman_value(written), at.before.lower()
    if at[-1].spoken == words.century:  # s. XIX
        before = words.century
    is_paired = at[-2].spoken.startswith(words.century or "?") or at[-2].lower.startswith(
        words.century or "?"
    )
    is_century = bool(words.century) and (
        before.startswith(words.century[:-1])
        or (is_paired and len(before) < 3)
        or any(
            at[step].lower.startswith((words.century[:-1], "sec"))
            for step in (1, 3 if 0 < len(at.after) < 3 and before not in _KINGS | _QUEENS else 1)
        )
    )
    is_labelled = is_century or before in words.labels
    is_ruler = before in _KINGS | _QUEENS or (
        len(written) > 1 and at.before.istitle() and is_noun(before, words)
    )
    if (found[4] or written in _NOT_NUMERALS - {"VI"} or (len(written) == 1 and n > 10)) and (
        not is_labelled or n > 39
    ):
        return None
    if found[3]:
        first, last = (_numbered(roman_value(end), is_century, words) for end in found.group(1, 3))
        return f"{first} {words.sign('to')} {last}"
    if ending:
        is_rank = ending in words.rank_endings and (
            len(written) > 1 or found[0] in ("Ier", "Ire", "Ve", "Xe")
        )
        return ordinal(n, words, words.rank_endings[ending]) if is_rank else None
    if is_labelled:
        return _numbered(n, is_century, words)
    if is_ruler:
        is_queen = before in _QUEENS or (before.endswith("a") and before != "papa")
        form = "feminine" if is_queen else "masculine"
        return ordinal(n, words, form) if n <= words.max_ruler_rank else cardinal(n, words)
    is_ranked = before in words.masculine_articles | words.feminine_articles | {"a"} and is_noun(
        at.after, words
    )
    if is_ranked and (len(written) > 1 or at.after.istitle()):
        return _rank(n, gender_of(at.after, words), at, words)
    if before in words.masculine_articles and len(written) > 1 and words.max_century_rank > n:
        return ordinal(n, words)  # il XIX e il XX secolo
    is_heading = len(at.tokens) == 1
    return cardinal(n, words) if is_heading or (len(written) > 1 and written != "VI") else None


def _numbered(n: int, is_century: bool, words: Wording) -> str:
    is_rank = n <= words.max_century_rank if is_century else words.locale == "it"
    return ordinal(n, words) if is_rank else cardinal(n, words)
