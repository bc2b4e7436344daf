"""Spanish, French, Italian, Portuguese and Hindi as people write them, put into the words they would say.

One set of rules serves them all. CLDR spells the numbers and names the units, and `wordings` has the rest.
"""

import re
from decimal import Decimal
from functools import partial

from sonant.speech.text.characters import FRACTIONS, SUPERSCRIPTS, exponent, is_wordlike
from sonant.speech.text.languages.international import amounts, moments, names, ranks
from sonant.speech.text.languages.international.numerals import NUMBER, fraction, number, slashed
from sonant.speech.text.languages.international.units import currency_code, measure_name
from sonant.speech.text.languages.international.wording import Wording, wording
from sonant.speech.text.normalizing.scopes import MayRunOn, scopes
from sonant.speech.text.signs import SIGNS, sign_name
from sonant.speech.text.tokenizing.tokens import Place, Token

# The first rule that answers is taken, so the narrow come before the broad.
_WITH_DIGITS = (
    names.address,
    moments.days,
    moments.day_first,
    moments.month_and_year,
    moments.year_first,
    moments.clock,
    moments.spaced_clock,
    names.phone,
    names.postcode,
    moments.day_and_month,
    moments.day_before_month,
    ranks.ordinal_number,
    amounts.split_amount,
    amounts.amount,
)
_WITHOUT_DIGITS = (
    amounts.currency_alone,
    moments.short_weekday,
    moments.short_month,
    ranks.roman,
    names.abbreviation,
    names.initials,
    names.address,
)
_MATCH = r"venc|ganh|perd|empat|placar|derrot|gole"  # Brazil writes a score as 2 x 1
_DIGIT = re.compile(rf"[\d{FRACTIONS}]")
_PART = re.compile(
    rf"{NUMBER}|[{SUPERSCRIPTS}]+|[<>!]=|[-=]>|[^\d{SUPERSCRIPTS}{FRACTIONS}!-&(-@\[-`{{-¿×÷←-⋿]+|."
)


def read(tokens: list[Token], tag: str) -> None:
    """Give each token its `spoken` words."""
    for scope in scopes(tokens, may_run_on(tag)):
        for index, token in enumerate(scope):
            if not token.spoken and not token.phonemes:
                token.spoken = " ".join(_words(Place(scope, index, tag=tag)).split()) or " "


def may_run_on(tag: str) -> MayRunOn:
    return partial(names.may_run_on, words=wording(tag))


def _words(at: Place) -> str:
    words, token = wording(at.tag), at[0]
    if token.sign and not token.sign[0].isdigit():
        return words.sign(token.sign)
    if elided := re.fullmatch(r"([^\W\d]+'|n\.?[°º])(\d.*|[IVX]{2,}e?)", token.text):  # l'8 marzo, n°5
        token.text = elided[2]
        return (elided[1] if "'" in elided[1] else f"{words.sign('number')} ") + _words(at).lstrip()
    if (
        re.fullmatch(r"\d\d0?", token.text) and token.lead.endswith("'") and "'" not in token.trail
    ):  # anni '80
        token.lead = token.lead[:-1]
    has_digit = _DIGIT.search(token.text)
    for rule in _WITH_DIGITS if has_digit else _WITHOUT_DIGITS:
        if said := rule(at):
            return said + _dash(at, words) if has_digit else said
    text = token.text
    if text in ("x", "*", "/") and at.before[-1:].isdigit() and at.after[:1].isdigit():
        if text == "x" and not _is_sum(at) and re.search(_MATCH, " ".join(at[-n].lower for n in range(2, 7))):
            return words.sign("to")
        return words.sign("divided by" if text == "/" else "times" if _is_sum(at) else "by")
    if text.isupper() and len(text) > 1 and not has_digit and (at.before.isupper() or at.after.isupper()):
        return text.lower()
    if len(text) == 1 and text.isupper() and token.trail == "." and at[1].text.istitle():  # an initial
        token.trail = ""
    return text if re.fullmatch(r"[^\W\d_²³]+(?:['-][^\W\d_]+)*", text) else _run_together(at, words)


def _is_sum(at: Place) -> bool:
    return any("=" in at[step].text for step in range(-4, 5))


def _dash(at: Place, words: Wording) -> str:
    """One that stands alone between two numbers is a word."""
    if at[0].trail not in ("-", "–") or not at[1].text[:1].isdigit():
        return ""
    at[0].trail = ""
    return f" {words.sign('minus' if _is_sum(at) else 'to')}"


def _run_together(at: Place, words: Wording) -> str:
    """Letters, numbers and symbols with nothing between them: A4, 2+2=4."""
    parts = _PART.findall(at[0].text)
    said = []
    for before, part, after in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
        is_between = before[-1:].isdigit() and after[:1].isdigit()
        if part[0] in SUPERSCRIPTS:
            name, power = exponent(part)
            said.append(f"{words.sign(name)} {words.sign('minus') * ('-' in power)} {power.strip('-')}")
        elif part in FRACTIONS:
            top, bottom = map(int, slashed(part).split("/"))
            said.append(fraction(top, bottom, words))
        elif part[0].isdecimal():
            said.append(number(part, words))
        elif part == "-":
            is_sign = before.upper() in ("UTC", "GMT") or not (before and is_wordlike(before[-1]))
            is_minus = _is_sum(at) or (is_sign and after[:1].isdigit())
            said.append(words.sign("minus") if is_minus else "")
        elif is_between and part in ("x", "*", ":"):
            said.append(words.sign("to" if part == ":" else "times" if _is_sum(at) or part == "*" else "by"))
        elif part == "." and before.isalpha() and after.isalpha() and len(before) > 1:
            said.append(words.sign("dot"))
        elif part == "#" and after[:1].isdigit():
            said.append(words.sign("number"))
        elif currency_code(part, words):
            said.append(measure_name(part, Decimal(2), words) or "")
        elif part in SIGNS or (len(part) == 1 and not part.isalpha()):
            said.append(words.sign(sign_name(part)))
        else:
            said.append(part)
    return " ".join(said)
