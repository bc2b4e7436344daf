"""A number with its sign, and the scale, currency, unit or noun that it goes with."""

import re
from decimal import Decimal

from sonant.speech.text.characters import FRACTIONS
from sonant.speech.text.languages.international.joining import drop_stop, join
from sonant.speech.text.languages.international.numerals import (
    NUMBER,
    cardinal,
    fraction,
    gender_of,
    is_noun,
    number,
    parse,
    slashed,
    value,
)
from sonant.speech.text.languages.international.units import CURRENCY, currency_code, is_plural, measure_name
from sonant.speech.text.languages.international.wording import Gender, Wording, wording
from sonant.speech.text.normalizing.rules import Match, rule
from sonant.speech.text.signs import SIGNS
from sonant.speech.text.tokenizing.tokens import Place

_MANY = Decimal(1_000_000)
_SIGNS = SIGNS | {"-": "minus", "–": "minus"}


@rule(CURRENCY)
def currency_alone(found: Match, at: Place) -> str | None:
    if at[0].trail in ("", ".") and re.match(r"-?\d", at[1].text):  # R$ 5 is read as R$5
        at[1].text, at[1].start, at[1].lead = found[0] + at[1].text, at[0].start, at[0].lead
        at[0].trail = ""
        return " "
    return (
        None if found[0].isascii() and found[0].isalpha() else measure_name(found[0], _MANY, wording(at.tag))
    )


@rule(r"(\d{1,4})(€|m)(\d\d)")
def split_amount(found: Match, at: Place) -> str:
    """3€50 and 1m80."""
    words = wording(at.tag)
    name = measure_name(found[2], Decimal(found[1]), words)
    return f"{number(found[1], words, 'masculine')} {name} {cardinal(int(found[3]), words)}"


@rule(
    rf"""(?P<sign>[-–+±~≈<>≤≥])?(?P<currency>{CURRENCY})?(?P<minus>-)?
    (?:(?P<low>{NUMBER})(?:%|{CURRENCY})?[-–](?:{CURRENCY})?)?
    (?:(?P<whole>\d{{1,3}})?(?P<part>[{FRACTIONS}])|(?P<slashed>\d{{1,9}}/\d{{1,9}})|(?P<amount>{NUMBER}))
    (?P<symbol>[^\d.,:+=-]\D*[23]?)?"""
)
def amount(found: Match, at: Place) -> str | None:
    words = wording(at.tag)
    whole, part, taken = found["whole"], found["slashed"] or slashed(found["part"] or ""), 0
    if found[0].lstrip("-").isdecimal() and re.fullmatch(rf"[1-7]/[2-8]|[{FRACTIONS}]", at.after):
        whole, part, taken = found["amount"][:15], slashed(at.after), 1
    scale, symbol, count = _symbols(found["symbol"] or "", at.moved(taken), words)
    if count < 0 or re.fullmatch(r"\d+A", found[0]):  # seat 32A
        return None
    symbol = symbol or found["currency"] or ""
    if found["currency"] and currency_code(symbol, words) is None:  # $5/kg
        symbol = found["currency"] + symbol
    taken += count
    is_short = taken and (at[taken].text in words.units or at[taken].text in words.measures)
    join(at, taken)
    if is_short or (symbol and at[0].trail[1:2] == ","):
        drop_stop(at)

    written = _digits(found["amount"] or "", at, words, is_measured=bool(symbol), is_scaled=bool(scale))
    size = Decimal(2 if whole else 1) if part else value(written, words)
    is_million = bool(words.of) and (_is_million(scale) if scale else size >= _MANY and not size % _MANY)
    name = measure_name(symbol, _MANY if scale else size, words) or "" if symbol else ""
    noun = name or ("" if at[0].trail else at[taken + 1 + (at[taken + 1].lower in words.genderless)].text)
    gender = _gender(noun, _MANY if scale else Decimal(1) if part else size, at, words, is_sure=bool(name))
    if scale:
        scale = words.scales[scale].split(",")[is_plural(size, words)]
        gender = "masculine" if is_million else gender or "masculine"

    sign = found["sign"] or found["minus"]
    said = [words.sign(_SIGNS[sign])] if sign else []
    if found["low"]:
        joint = (
            "minus" if at.after == "=" else "and" if at.before.lower() in ("entre", "tra", "fra") else "to"
        )
        said += [_plain(found["low"], at, words, None if joint == "minus" else gender), words.sign(joint)]
    if whole and part == "1/2" and name and words.of and not scale:  # un metro y medio
        name = measure_name(symbol, Decimal(whole), words) or ""
        half = words.half.split(",")[gender == "feminine"].split()[-1]
        return _elided(" ".join([*said, number(whole, words, gender), name, words.sign("and"), half]), words)
    if part:
        said.append(_fraction(whole, part, gender, at, words))
    elif not scale and (price := _price(written, symbol, words)):
        return " ".join([*said, price])
    elif not (size == 1 and scale and not is_million and words.of):  # mil, and not un mil
        said.append(_plain(written, at, words, gender, counts=bool(name or scale)))
    needs_of = bool(name or (gender and not scale)) and is_million and symbol != "%"
    needs_of = needs_of or bool(name and part and not whole and part != "1/2" and words.of)
    if at[taken + 1].text[:1].isdigit() and not (at[0].trail or name or scale):
        at[0].trail = ","  # two numbers, and not one
    return _elided(" ".join([*said, scale, words.of * needs_of, name]), words)


def _digits(written: str, at: Place, words: Wording, *, is_measured: bool, is_scaled: bool) -> str:
    """Without the zero that pads 01 h, or the comma in "2,500 años", which groups as it does in English."""
    is_counted = is_noun(at.after, words) and not (is_measured or is_scaled)
    if (
        is_counted
        and re.fullmatch(r"[1-9]\d{0,2},\d\d0", written)
        and not re.match("k|litr|metr|mètr", at.after)
    ):
        return written.replace(",", "")
    return written[1:] if is_measured and re.fullmatch(r"0\d", written) else written


def _symbols(joined: str, at: Place, words: Wording) -> tuple[str, str, int]:
    """The scale and the unit after a number, and how many tokens they take: -1 if `joined` is neither."""
    scale, count = "", 0
    written = joined or at.after
    short = re.fullmatch(rf"(\w+?)({CURRENCY})?", written)
    if written in words.scales or (
        short and short[1] in words.scales and not measure_name(written, _MANY, words)
    ):
        scale, symbol = (short[1], short[2]) if short and written not in words.scales else (written, "")
        count = 0 if joined else 1
        if symbol:
            return scale, symbol, count
        joined, written = "", at.moved(count).after
    last = at.moved(count + (not joined))
    if written in ("°", "º") and last.after in ("C", "F", "c"):
        return scale, f"°{last.after.upper()}", last.index - at.index + 1
    is_word = not joined and written in ("ha", "A", "a", "mi") and last.after not in ("", words.of)
    is_word = is_word or (written == "c" and last[1].text != "à")  # only c. à soupe is a spoon
    if written and not is_word and measure_name(written, _MANY, words):
        return scale, written, last.index - at.index
    return scale, "", -1 if joined else count


def _is_million(scale: str) -> bool:
    return scale not in ("mil", "mille", "mila", "k", "K")


def _gender(noun: str, size: Decimal, at: Place, words: Wording, *, is_sure: bool) -> Gender | None:
    """None where the number counts nothing, as in "page 21" and "in 2021"."""
    before = at.before.lower()
    if is_sure:
        return None if noun.startswith(words.sign("percent")[:3]) else gender_of(noun, words)
    agrees = size < 2 or re.search(f"(?:{words.plural})$", noun.lower())
    if is_noun(noun, words) and agrees and before not in words.labels:
        is_feminine = before in words.feminine_articles and size > 1 and before.endswith(("s", "e"))
        return "feminine" if is_feminine else gender_of(noun, words)
    return "feminine" if before in words.feminine_articles - {"da", "na"} and size < 25 else None  # a las 21


def _plain(written: str, at: Place, words: Wording, gender: Gender | None, *, counts: bool = False) -> str:
    if words.years and not counts and re.fullmatch(r"1[1-9]\d\d", written):
        is_dated = at[-2].text.isdecimal() and len(at[-2].text) < 3
        if is_dated or not at.after or any(re.fullmatch(words.years, w) for w in (at.before, at.after)):
            return in_hundreds(int(written), words)
    said = number(written, words, gender)
    if words.locale == "it" and said == "una" and not counts and re.match("[aeiou]", at.after):
        said = f"un'{at.after}"
        join(at, 1)
    elif words.locale == "it" and said == "un" and not counts and re.match("s[^aeiou]|z|gn|ps", at.after):
        return "uno"
    return said


def in_hundreds(year: int, words: Wording) -> str:
    hundred = cardinal(100, words).split()[-1]
    return f"{cardinal(year // 100, words)} {hundred} {cardinal(year % 100, words) if year % 100 else ''}"


def _fraction(whole: str | None, part: str, gender: Gender | None, at: Place, words: Wording) -> str:
    top, bottom = map(int, part.split("/"))
    count = cardinal(int(whole), words, gender if gender == "feminine" else None) if whole else ""
    if own := words.mixed.get(f"{whole or 0} {part}") or (whole and words.mixed.get(f"* {part}")):
        return own.format(whole=count)
    if not whole and bottom in (5, 10, 20, 100) and re.search(r"(?i)\bnot[ae]|voto|puntua|avalia", _near(at)):
        return f"{cardinal(top, words)} {words.sign('out of')} {cardinal(bottom, words)}"
    said = fraction(top, bottom, words)
    if part == "1/2" and (whole or gender):
        said = words.half.split(",")[gender == "feminine"]
    return f"{count} {words.sign('and')} {said.split()[-1] if part == '1/2' else said}" if whole else said


def _near(at: Place) -> str:
    return " ".join(at[-step].text for step in range(1, 5))


def _price(written: str, symbol: str, words: Wording) -> str | None:
    """A sum with cents."""
    currency = symbol.partition("/")[0]
    code, parts = currency_code(currency, words), parse(written, words)
    if not (code and parts and 0 < len(parts[2]) <= 2):
        return None
    whole, cents = parts[0], int(parts[2].ljust(2, "0"))
    name = measure_name(currency, value(whole, words), words) or ""
    per = (measure_name(symbol, _MANY, words) or "").removeprefix(measure_name(currency, _MANY, words) or "")
    main = f"{number(whole, words, gender_of(name, words))} {name}"
    small = words.cents.get(code, words.cents["*"]).split(",")[cents > 1]
    count = cardinal(cents, words, "masculine")
    if cents and whole.strip("0"):
        return words.price.format(whole=main, count=count, cents=small) + per
    return (f"{count} {small}" if cents else main) + per


def _elided(said: str, words: Wording) -> str:
    said = " ".join(said.split())
    if words.locale == "it":
        return re.sub(r"\buna (?=[aeiou])", "un'", re.sub(r" mila\b", "mila", said))
    return re.sub(r"\bde (?=[aeéiouh])", "d'", said) if words.locale == "fr" else said
