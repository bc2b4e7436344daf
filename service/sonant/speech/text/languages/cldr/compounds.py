"""Tokens that no other rule reads: plain words, symbols, and letters that are joined to numbers."""

import re
from decimal import Decimal

from sonant.speech.text.characters import FRACTIONS, SUPERSCRIPTS, exponent, is_wordlike
from sonant.speech.text.languages.cldr.grammar import Grammar, rule
from sonant.speech.text.languages.cldr.numerals import NUMBER, number, proper_fraction, slashed
from sonant.speech.text.languages.cldr.units import currency_code, measure_name
from sonant.speech.text.normalizing.normalizer import expand
from sonant.speech.text.normalizing.rules import Expansion, Match, Place, Said
from sonant.speech.text.symbols import SYMBOL_NAMES, symbol_name

_PART = re.compile(
    rf"{NUMBER}|[{SUPERSCRIPTS}]+|[<>!]=|[-=]>|[^\d{SUPERSCRIPTS}{FRACTIONS}!-&(-@\[-`{{-¿×÷←-⋿]+|."
)


@rule(".*")
def operator(_: Match, at: Place, language: Grammar) -> str | None:
    """Translate the name that a term was given when its formula was parsed."""
    return None if at[0].sign[:1].isdigit() else language.word_for(at[0].sign)


@rule(r"([^\W\d]+'|n\.?[°º])(\d.*|[IVX]{2,}e?)")
def prefixed(found: Match, at: Place, language: Grammar) -> Said:
    """Say a number that is joined to the word before it, as in l'8 marzo and n°5."""
    said = expand(at, found[2])
    prefix = found[1] if "'" in found[1] else f"{language.word_for('number')} "
    return said._replace(words=prefix + said.words.lstrip())


@rule("[x*/]")
def between_numbers(found: Match, at: Place, language: Grammar) -> str | None:
    if not (at.before[-1:].isdigit() and at.after[:1].isdigit()):
        return None
    near = at.near(-6, -1).lower()
    if found[0] == "x" and not is_sum(at) and re.search(language.score_words, near):
        return language.word_for("to")
    return language.word_for("divided by" if found[0] == "/" else "times" if is_sum(at) else "by")


@rule(".+")
def word(found: Match, at: Place, language: Grammar) -> Said:
    text = found[0]
    if text.isupper() and len(text) > 1 and (at.before.isupper() or at.after.isupper()):
        return text.lower()
    if not re.fullmatch(r"[^\W\d_²³]+(?:['-][^\W\d_]+)*", text):
        return None
    is_initial = len(text) == 1 and text.isupper() and at[0].trail == "." and at[1].text.istitle()
    return Expansion(text, trail=".") if is_initial else text


def is_sum(at: Place) -> bool:
    return "=" in at.near(-4, 5)


@rule(".+")
def compound(found: Match, at: Place, language: Grammar) -> str:
    """Letters, numbers and symbols with nothing between them: A4, 2+2=4."""
    parts = _PART.findall(found[0])
    said, word_for = [], language.word_for
    for before, part, after in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
        is_between = before[-1:].isdigit() and after[:1].isdigit()
        if part[0] in SUPERSCRIPTS:
            name, power = exponent(part)
            said.append(f"{word_for(name)} {word_for('minus') * ('-' in power)} {power.strip('-')}")
        elif part in FRACTIONS:
            top, bottom = map(int, slashed(part).split("/"))
            said.append(proper_fraction(top, bottom, language))
        elif part[0].isdecimal():
            said.append(number(part, language))
        elif part == "-":
            is_sign = before.upper() in ("UTC", "GMT") or not (before and is_wordlike(before[-1]))
            is_minus = is_sum(at) or (is_sign and after[:1].isdigit())
            said.append(word_for("minus") if is_minus else "")
        elif is_between and part in ("x", "*", ":"):
            said.append(word_for("to" if part == ":" else "times" if is_sum(at) or part == "*" else "by"))
        elif part == "." and before.isalpha() and after.isalpha() and len(before) > 1:
            said.append(word_for("dot"))
        elif part == "#" and after[:1].isdigit():
            said.append(word_for("number"))
        elif currency_code(part, language):
            said.append(measure_name(part, Decimal(2), language) or "")
        elif part in SYMBOL_NAMES or (len(part) == 1 and not part.isalpha()):
            said.append(word_for(symbol_name(part)))
        else:
            said.append(part)
    return " ".join(said)
