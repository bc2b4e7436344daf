"""Characters as they are typed or pasted, made plain."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from sonant.speech.text.punctuation import PLAIN_MARKS

ACCENTS = r"\u0300-\u036f\u3099\u309a\uff9e\uff9f"  # for a regular expression: they join the letter before
FRACTIONS = "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅐⅛⅜⅝⅞⅑⅒"
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
ROMAN = r"(?=[IVXLCDM])M{0,3}(?:CM|CD|D?C{0,3})(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})"

_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
_KEPT = FRACTIONS + SUPERSCRIPTS + "…™ºª№"
_PLAIN = {
    **dict.fromkeys("’‘‛ʼʻ´′‚", "'"),
    **PLAIN_MARKS,
    **dict.fromkeys("‐‑‒−﹣", "-"),
    **{"″": '"', "・": " ", "⁄": "/", "〜": "~", "˚": "°"},
    **{"ⁿ": "^n", "🔟": "10", "➕": "+", "➖": "-", "➗": "÷"},
}


@lru_cache(maxsize=4096)
def plain(cluster: str) -> str:
    """A character and its accents in their usual form: no ligatures, invisible marks or other digits."""
    first = cluster[0]
    if first in _KEPT:
        return first
    if first in _PLAIN:
        return _PLAIN[first]
    category = unicodedata.category(first)
    if category == "Nd":
        return str(unicodedata.decimal(first))
    if category[0] == "C" or (category[0] == "M" and script(first) != "DEVANAGARI"):
        return " " if first == "\0" else ""
    if category == "No" and re.search("CIRCLED|PARENTHESIZED|FULL STOP", unicodedata.name(first, "")):
        return f" {unicodedata.numeric(first):.0f} "
    normal = unicodedata.normalize("NFKC", cluster)
    return "".join(
        c for c in normal if not unicodedata.category(c).startswith("M") or script(c) == "DEVANAGARI"
    )


@lru_cache(maxsize=4096)
def script(character: str) -> str:
    """The first word of a character's Unicode name, which for a letter is its script."""
    name = unicodedata.name(character, "UNKNOWN").replace("-", " ").split()[0]
    if name in ("MODIFIER", "MASCULINE", "FEMININE", "CARON"):
        return "LATIN"
    return "CJK" if name == "IDEOGRAPHIC" else name


def is_wordlike(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character)[0] == "M"


def exponent(written: str) -> tuple[str, str]:
    """How a power is said in English, and any number that is still to follow."""
    plain = unicodedata.normalize("NFKC", written).replace("−", "-")
    name = {"2": "squared", "3": "cubed"}.get(plain)
    return (name, "") if name else ("to the power of", plain)


def roman_value(numeral: str) -> int:
    values = [_ROMAN[letter] for letter in numeral.upper()]
    return sum(-value if value < following else value for value, following in pairwise([*values, 0]))


def without_rare_letters(text: str) -> str:
    """Replace the Latin letters that espeak would name instead of say: Dvořák becomes Dvorák."""
    if text.isascii():
        return text
    return "".join(
        _ascii(c) if c > "ÿ" and c not in "œŒ" and c.isalpha() and script(c) == "LATIN" else c for c in text
    )


def _ascii(letter: str) -> str:
    from anyascii import anyascii

    return "".join(filter(str.isalpha, anyascii(letter))) or (
        "" if unicodedata.category(letter) == "Lm" else "e"
    )
