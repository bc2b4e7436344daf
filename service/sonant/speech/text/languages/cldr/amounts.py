"""A number with its sign, and the scale, currency, unit or noun that it goes with."""

import re
from decimal import Decimal

from sonant.speech.text.characters import FRACTIONS
from sonant.speech.text.languages.cldr.grammar import Gender, Grammar, own_stop, rewritten, rule
from sonant.speech.text.languages.cldr.numerals import (
    NUMBER,
    gender_of,
    is_noun,
    number,
    parse,
    proper_fraction,
    slashed,
    value,
)
from sonant.speech.text.languages.cldr.units import CURRENCY, currency_code, is_plural, measure_name
from sonant.speech.text.normalizing.normalizer import expand
from sonant.speech.text.normalizing.rules import Expansion, Match, Place, Said
from sonant.speech.text.symbols import SYMBOL_NAMES
from sonant.speech.text.values import Fraction, Measure, Money

_MANY = Decimal(1_000_000)


@rule(CURRENCY)
def currency_alone(found: Match, at: Place, language: Grammar) -> Said:
    if at[0].trail in ("", ".") and re.match(r"-?\d", at[1].text):  # R$ 5 is read as R$5
        said = expand(at.moved(1), found[0] + at[1].text)
        return said._replace(joined=said.joined + 1)
    return None if found[0].isascii() and found[0].isalpha() else measure_name(found[0], _MANY, language)


@rule(r"(\d{1,4})(€|m)(\d\d)")
def split_amount(found: Match, at: Place, language: Grammar) -> str:
    """Say an amount whose unit stands in place of the decimal mark, as in 3€50 and 1m80."""
    name = measure_name(found[2], Decimal(found[1]), language)
    return f"{number(found[1], language, 'masculine')} {name} {language.cardinal(int(found[3]))}"


@rule(
    rf"""(?P<sign>[-–+±~≈<>≤≥])?(?P<currency>{CURRENCY})?(?P<minus>-)?
    (?:(?P<low>{NUMBER})(?:%|{CURRENCY})?[-–](?:{CURRENCY})?)?
    (?:(?P<whole>\d{{1,3}})?(?P<part>[{FRACTIONS}])|(?P<slashed>\d{{1,9}}/\d{{1,9}})|(?P<amount>{NUMBER}))
    (?P<symbol>[^\d.,:+=-]\D*[23]?)?"""
)
def amount(found: Match, at: Place, language: Grammar) -> Said:
    whole, part, taken = found["whole"], found["slashed"] or slashed(found["part"] or ""), 0
    if found[0].lstrip("-").isdecimal() and re.fullmatch(rf"[1-7]/[2-8]|[{FRACTIONS}]", at.after):
        whole, part, taken = found["amount"][:15], slashed(at.after), 1
    scale, symbol, count = _symbols(found["symbol"] or "", at.moved(taken), language)
    if count < 0 or re.fullmatch(r"\d+A", found[0]):  # seat 32A
        return None
    symbol = symbol or found["currency"] or ""
    if found["currency"] and currency_code(symbol, language) is None:  # $5/kg
        symbol = found["currency"] + symbol
        if not measure_name(symbol, _MANY, language):  # in "$5 ha", what follows is no unit of the sum
            symbol, count = found["currency"], int(bool(scale) and not found["symbol"])
    taken += count
    is_short = taken and (at[taken].text in language.units or at[taken].text in language.measures)
    stop = own_stop(at.moved(taken)) if is_short or (symbol and at[taken].trail[1:2] == ",") else ""
    following = "" if at[taken].trail.removeprefix(stop) else at[taken + 1].text

    written = _digits(found["amount"] or "", at, language, is_measured=bool(symbol), is_scaled=bool(scale))
    size = Decimal(2 if whole else 1) if part else value(written, language)
    is_million = bool(language.of) and (
        language.scales[scale] != language.scales["k"] if scale else size >= _MANY and not size % _MANY
    )
    name = measure_name(symbol, _MANY if scale else size, language) or "" if symbol else ""
    noun = name or (at[taken + 2].text if following.lower() in language.genderless else following)
    gender = _gender(noun, _MANY if scale else Decimal(1) if part else size, at, language, is_sure=bool(name))
    if scale:
        scale = language.scales[scale].split(",")[is_plural(size, language)]
        gender = "masculine" if is_million else gender or "masculine"

    sign = found["sign"] or found["minus"]
    said = [language.word_for(SYMBOL_NAMES.get(sign, "minus"))] if sign else []
    if found["low"]:
        is_minus = at.after == "="
        joint = language.word_for("minus") if is_minus else language.range_word(at)
        said += [_plain(found["low"], at, language, None if is_minus else gender), joint]
    if whole and part == "1/2" and name and language.of and not scale:  # un metro y medio
        name = measure_name(symbol, Decimal(whole), language) or ""
        half = language.half.split(",")[gender == "feminine"].split()[-1]
        said += [number(whole, language, gender), name, language.word_for("and"), half]
        return Expansion(_elided(said, language), taken, trail=stop)
    if part:
        said.append(_fraction(whole, part, gender, at, language))
    elif not scale and (price := _price(written, symbol, language)):
        return Expansion(" ".join([*said, price]), taken, trail=stop)
    elif not (size == 1 and scale and not is_million and language.of):  # mil, and not un mil
        said.append(_plain(written, at, language, gender, counts=bool(name or scale)))
    needs_of = bool(name or (gender and not scale)) and is_million and symbol != "%"
    needs_of = needs_of or bool(name and part and not whole and part != "1/2" and language.of)
    said += [scale, language.of * needs_of, name]
    if name or not (following and is_noun(following, language)):
        is_apart = following[:1].isdigit() and not (name or scale)  # two numbers, and not one
        return Expansion(_elided(said, language), taken, trail=stop, pause_after=is_apart)
    phrase = _elided([*said, following], language)
    is_elided = not phrase.endswith(f" {following}")  # un'ora
    return Expansion(phrase, taken + 1) if is_elided else Expansion(phrase.removesuffix(following), taken)


def say_amount(language: Grammar, amount: Money | Measure) -> str | None:
    symbol = amount.currency if isinstance(amount, Money) else amount.unit
    written = amount.amount.removeprefix("-")
    size = value(written, language)
    if not (re.fullmatch(NUMBER, written) and (name := measure_name(symbol, size, language))):
        return None
    of = language.of * (size >= _MANY and not size % _MANY and symbol != "%")
    said = _price(written, symbol, language) or _elided(
        [number(written, language, _unit_gender(name, language)), of, name], language
    )
    return f"{language.word_for('minus') * (written != amount.amount)} {said}"


def _digits(written: str, at: Place, language: Grammar, *, is_measured: bool, is_scaled: bool) -> str:
    """Drop the zero that pads 01 h, and the comma of "2,500 años", which groups as in English."""
    is_counted = is_noun(at.after, language) and not (is_measured or is_scaled)
    is_grouped = re.fullmatch(r"[1-9]\d{0,2},\d\d0", written)
    if is_counted and is_grouped and not re.match(language.decimal_nouns, at.after):
        return written.replace(",", "")
    return written[1:] if is_measured and re.fullmatch(r"0\d", written) else written


def _symbols(joined: str, at: Place, language: Grammar) -> tuple[str, str, int]:
    """The scale and the unit after a number, and how many tokens they take: -1 if `joined` is neither."""
    scale, count = "", 0
    written = joined or at.after
    short = re.fullmatch(rf"(\w+?)({CURRENCY})?", written)
    if written in language.scales or (
        short and short[1] in language.scales and not measure_name(written, _MANY, language)
    ):
        scale, symbol = (short[1], short[2]) if short and written not in language.scales else (written, "")
        count = 0 if joined else 1
        if symbol:
            return scale, symbol, count
        joined, written = "", at.moved(count).after
    last = at.moved(count + (not joined))
    if written in ("°", "º") and last.after in ("C", "F", "c"):
        return scale, f"°{last.after.upper()}", last.index - at.index + 1
    is_word = re.match(language.not_units, f"{' ' * (not joined)}{written}{last[0].trail} {last[1].text}")
    if written and not is_word and measure_name(written, _MANY, language):
        return scale, written, last.index - at.index
    return scale, "", -1 if joined else count


def _unit_gender(name: str, language: Grammar) -> Gender | None:
    return None if name.startswith(language.word_for("percent")[:3]) else gender_of(name, language)


def _gender(noun: str, size: Decimal, at: Place, language: Grammar, *, is_sure: bool) -> Gender | None:
    """The gender of what a number counts, or None if it counts nothing, as in "page 21"."""
    before = at.before.lower()
    if is_sure:
        return _unit_gender(noun, language)
    agrees = size < 2 or re.search(f"(?:{language.plural})$", noun.lower())
    is_feminine = before in language.feminine_articles
    if is_noun(noun, language) and agrees and before not in language.labels:
        is_plural_article = size > 1 and re.search(f"{language.plural}$", before)
        return "feminine" if is_feminine and is_plural_article else gender_of(noun, language)
    return "feminine" if is_feminine and size < 25 and before not in language.ambiguous_articles else None


def _plain(written: str, at: Place, language: Grammar, gender: Gender | None, *, counts: bool = False) -> str:
    if language.year_words and not counts and re.fullmatch(r"1[1-9]\d\d", written):
        is_dated = at[-2].text.isdecimal() and len(at[-2].text) < 3
        is_cued = any(re.fullmatch(language.year_words, word) for word in (at.before, at.after))
        if is_dated or is_cued or not at.after:
            return in_hundreds(int(written), language)
    return number(written, language, gender)


def in_hundreds(year: int, language: Grammar) -> str:
    hundred = language.cardinal(100).split()[-1]
    return f"{language.cardinal(year // 100)} {hundred} {language.cardinal(year % 100) if year % 100 else ''}"


def _fraction(whole: str | None, part: str, gender: Gender | None, at: Place, language: Grammar) -> str:
    top, bottom = map(int, part.split("/"))
    if not whole and bottom in (5, 10, 20, 100) and re.search(language.rating_words, at.near(-4, 0)):
        return f"{language.cardinal(top)} {language.word_for('out of')} {language.cardinal(bottom)}"
    return say_fraction(language, Fraction(top, bottom, int(whole) if whole else None), gender)


def say_fraction(language: Grammar, fraction: Fraction, gender: Gender | None = None) -> str:
    whole, part = fraction.whole, f"{fraction.numerator}/{fraction.denominator}"
    count = "" if whole is None else language.cardinal(whole, gender if gender == "feminine" else None)
    if own := language.mixed.get(f"{whole or 0} {part}") or (count and language.mixed.get(f"* {part}")):
        return own.format(whole=count)
    said = proper_fraction(fraction.numerator, fraction.denominator, language)
    if part == "1/2" and (count or gender):
        said = language.half.split(",")[gender == "feminine"]
    rest = said.split()[-1] if part == "1/2" else said
    return f"{count} {language.word_for('and')} {rest}" if count else said


def _price(written: str, symbol: str, language: Grammar) -> str | None:
    """The words for a sum of money that has cents, or None for any other amount."""
    currency = symbol.partition("/")[0]
    code, parts = currency_code(currency, language), parse(written, language)
    if not (code and parts and 0 < len(parts[2]) <= 2):
        return None
    whole, cents = parts[0], int(parts[2].ljust(2, "0"))
    name = measure_name(currency, value(whole, language), language) or ""
    per = (measure_name(symbol, _MANY, language) or "").removeprefix(
        measure_name(currency, _MANY, language) or ""
    )
    main = f"{number(whole, language, gender_of(name, language))} {name}"
    small = language.cents.get(code, language.cents["*"]).split(",")[cents > 1]
    count = language.cardinal(cents, "masculine")
    if cents and whole.strip("0"):
        return language.price.format(whole=main, count=count, cents=small) + per
    return (f"{count} {small}" if cents else main) + per


def _elided(said: list[str], language: Grammar) -> str:
    return rewritten(" ".join(" ".join(said).split()), language.elisions)
