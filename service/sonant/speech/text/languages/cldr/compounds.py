"""Tokens that no other rule reads: plain words, symbols, and letters that are joined to numbers."""

import re
from decimal import Decimal

from sonant.speech.text.characters import FRACTIONS, SUPERSCRIPTS, exponent, is_wordlike
from sonant.speech.text.languages.cldr.grammar import Grammar, rule
from sonant.speech.text.languages.cldr.numerals import NUMBER, digits, number, proper_fraction, slashed, value
from sonant.speech.text.languages.cldr.units import MANY, currency_code, measure_name
from sonant.speech.text.normalizing.normalizer import expand
from sonant.speech.text.normalizing.rules import Expansion, Match, Place, Said
from sonant.speech.text.symbols import SYMBOL_NAMES, symbol_name

_PART = re.compile(
    rf"{NUMBER}|[{SUPERSCRIPTS}]+|[<>!]=|\+/-|[-=]>|[^\d{SUPERSCRIPTS}{FRACTIONS}!-&(-@\[-`{{-¿×÷←-⋿]+|."
)


@rule(".*")
def operator(_: Match, at: Place, language: Grammar) -> str | None:
    """Translate the name that a term was given when its formula was parsed."""
    return None if at[0].sign[:1].isdigit() else language.word_for(at[0].sign)


@rule(r"([^\W\d]+'|n\.?[°º]|[^\W\d]+\.(?=\d))(\d.*|[IVX]{2,}e?)")
def prefixed(found: Match, at: Place, language: Grammar) -> Said:
    """Say a number that is joined to the word before it, as in l'8 marzo, n°5 and art.12."""
    if "'" in found[1]:
        prefix = found[1]
    elif short := language.before_numbers.get(key := found[1].lower()) or language.before_numbers.get(
        key[:-1]
    ):
        prefix = f"{short} "
    elif currency_code(found[1][:-1], language):
        return expand(at, found[1][:-1] + found[2])
    else:
        return None
    said = expand(at, found[2])
    return said._replace(words=prefix + said.words.lstrip())


@rule("[xX*/]")
def between_numbers(found: Match, at: Place, language: Grammar) -> str | None:
    is_between = at.before[-1:].isdigit() and at.after[:1].isdigit()
    return language.word_for(_joint(found[0], at, language)) if is_between else None


def _joint(mark: str, at: Place, language: Grammar) -> str:
    """The English name of an x, a star or a slash between two numbers."""
    if mark == "/":
        return "divided by" if is_sum(at) else "slash"
    if mark in "*·" or is_sum(at):
        return "times"
    is_small = not re.search(r"\d{3}|\d[.,]\d|\d ?[cm]?m\b", at.near(-1, 3))
    return "to" if is_small and re.search(language.score_words, at.near(-8, 0).lower()) else "by"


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


def _unit(symbol: str, count: str, at: Place, language: Grammar) -> str | None:
    """The name of a unit in 30x40cm or 200g/7oz. In a code such as X5m, letters are only letters."""
    is_measured = count[:1].isdigit() and re.search(
        r"\d[x+]|/\d|(?:\d|[^\W\dA-Z]{3})-\d|^\d+[a-z]+\.", at[0].text
    )
    return measure_name(symbol, value(count, language), language) if is_measured else None


@rule(r"\+/")
def plus_or_minus(_: Match, at: Place, language: Grammar) -> Said:
    return Expansion(language.word_for("plus or minus"), trail="-") if at[0].trail == "-" else None


@rule(".+")
def compound(found: Match, at: Place, language: Grammar) -> str:
    """Letters, numbers and symbols with nothing between them: A4, 2+2=4."""
    sign = at[0].lead[-1:] if at[0].lead.endswith(("<", ">")) and found[0].startswith("/=") else ""
    parts = _PART.findall(re.sub("(?<=[<>])/=", "=", sign + found[0]))  # </= is typed for ≤
    said, word_for = [], language.word_for
    for before, part, after in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
        is_between = before[-1:].isdigit() and after[:1].isdigit()
        if part[0] in SUPERSCRIPTS:
            name, power = exponent(part)
            said.append(f"{word_for(name)} {word_for('minus') * ('-' in power)}")
            said += [number(run, language) for run in re.findall(r"\d+", power)]
        elif part in FRACTIONS:
            top, bottom = map(int, slashed(part).split("/"))
            said.append(proper_fraction(top, bottom, language))
        elif part[0].isdecimal():
            is_decimals = before == "." and not found[0][0].isalpha() and part.isdecimal()
            said.append(digits(part, language) if is_decimals else number(part, language))
        elif part == "-":
            is_sign = before.upper() in ("UTC", "GMT") or not (before and is_wordlike(before[-1]))
            is_term = is_sum(at) and all(len(side) == 1 or side[:1].isdigit() for side in (before, after))
            is_range = is_between and found[0][0].isdigit() and found[0].count("-") == 1
            is_minus = is_term or (is_sign and after[:1].isdigit())
            said.append(word_for("minus") if is_minus else word_for("to") if is_range else "," * is_between)
        elif is_between and part in ("x", "X", "*", "·") and before != "0":
            said.append(word_for(_joint(part, at, language)))
        elif is_between and part == ":":
            said.append(word_for("to") if len(parts) == 3 else ",")
        elif part == "." and after[:1].isdigit() and not (before and is_wordlike(before[-1])):
            said.append(word_for("point"))
        elif part == "." and before.isalpha() and after.isalpha() and len(before) > 1:
            said.append(word_for("dot"))
        elif part == "^" and not (before or at[-1].text):  # it leads a footnote
            continue
        elif part == "#":
            is_number = re.fullmatch(r"\d+", found[0].partition("#")[2] or at.after)
            said.append(word_for("number" if is_number else "hashtag" if after and not before else "hash"))
        elif currency_code(part, language):
            said.append(measure_name(part, Decimal(1) if after.isalpha() else MANY, language) or "")
        elif after in ("", "/", ".") and (unit := _unit(part, before or at.before, at, language)):
            said.append(unit)
        elif part in SYMBOL_NAMES or (len(part) == 1 and not part.isalpha()):
            said.append(word_for(symbol_name(part)))
        else:
            said.append(part)
    return " ".join(said).replace(" ,", ",")
