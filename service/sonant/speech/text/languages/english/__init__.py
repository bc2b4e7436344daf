"""English as people write it, put into the words that they would say."""

import re

from sonant.speech.text.languages.english import (
    abbreviations,
    capitals,
    compounds,
    dates,
    homographs,
    identifiers,
    money,
    phones,
    quantities,
    roman,
    streets,
    times,
    units,
)
from sonant.speech.text.languages.english.abbreviations import may_run_on
from sonant.speech.text.languages.english.arithmetic import with_operators
from sonant.speech.text.languages.english.interjections import noise, undrawn
from sonant.speech.text.languages.english.numerals import and_fraction, number, spell, with_british_and
from sonant.speech.text.languages.english.ranges import with_ranges
from sonant.speech.text.normalizing.scopes import scopes
from sonant.speech.text.pronouncing.alphabet import restressed
from sonant.speech.text.pronouncing.pronunciation import alone
from sonant.speech.text.tokenizing.tokens import Place, Token

__all__ = ["may_run_on", "read"]

# The first rule that answers is taken, so the narrow come before the broad.
_WITH_DIGITS = (
    quantities.idiom,
    compounds.address,
    dates.year_first,
    dates.year_last,
    dates.expiry,
    phones.spaced,
    phones.service,
    phones.extension,
    identifiers.runway,
    money.money,
    streets.zip_code,
    streets.house,
    identifiers.record,
    identifiers.next_group,
    identifiers.label,
    identifiers.next_in_list,
    phones.joined,
    phones.unbroken,
    times.with_seconds,
    times.lap,
    times.verse,
    times.clock,
    times.half_of_day,
    times.zone,
    units.height,
    units.length_in_marks,
    dates.day_and_month,
    dates.month_and_year,
    dates.joined_date,
    dates.month_first,
    dates.quarter,
    dates.apostrophe_year,
    dates.day_of_month,
    dates.decade,
    dates.years,
    dates.plain_year,
    dates.early_year,
    identifiers.model,
    identifiers.code,
    quantities.ordinal_number,
    quantities.slashed,
    quantities.rating,
    quantities.dotted,
    quantities.plain,
    quantities.decimal_comma,
    quantities.span,
    quantities.ratio,
    quantities.scientific,
    quantities.raised,
    quantities.multiple,
    quantities.several,
    money.pence,
    units.bearing,
    units.duration,
    units.measure,
    units.unit_after_number,
)
_WITHOUT_DIGITS = (
    times.half_of_day,
    streets.state,
    streets.compass,
    streets.floor,
    dates.century,
    units.unit_after_number,
    money.currency_alone,
    dates.short_name,
    roman.numeral,
    roman.rank,
    roman.small_numeral,
    roman.numerals,
    abbreviations.abbreviation,
    abbreviations.party,
    abbreviations.initials,
    capitals.letter_a,
    capitals.capitals,
    compounds.address,
)
_RELATIONS = frozenset(["<=", ">=", *"<>≤≥≈≪≫∈∉"])
_ROUGHLY = ("about", "around", "approximately", "roughly")
_DIGIT = re.compile(r"[\d¼-¾⅐-⅞]")


def read(tokens: list[Token], voice: str) -> None:
    """Give each token its `spoken` words, and its `phonemes` where those words alone would be said wrongly.

    A token that is several words, as 9-4=5 is, gives way to several with the same span.
    """
    parts = [with_ranges(with_operators(scope)) for scope in scopes(tokens, may_run_on)]
    for scope in parts:
        for index in range(len(scope)):
            _read(Place(scope, index, british=voice != "en-us"))
    tokens[:] = [token for scope in parts for token in scope]
    for token in tokens:  # only now, since a rule may change the token before its own
        token.phonemes = token.phonemes or _as_letters(token, voice)
    homographs.choose(tokens, voice)


def _read(at: Place) -> None:
    token = at[0]
    if token.phonemes:
        token.spoken = token.spoken or "this"  # stands in for it, so that its neighbours are said as usual
    elif not token.spoken:
        token.spoken = _signed(at) if token.sign else compounds.with_ornaments(_words(at), at)
        token.spoken = _fitted(at)
        if token.spoken.lower() in (token.lower, undrawn(token.lower)):  # and not the unit in 5 mm
            token.phonemes = noise(token.text, british=at.british)
    if at.british and _DIGIT.search(token.text):
        token.spoken = with_british_and(token.spoken)


def _fitted(at: Place) -> str:
    """x < 5 is "x is less than five", but "sizes < 5" has no verb. Nor is "about ~5" said twice."""
    words = at[0].spoken
    if words.startswith("about ") and at[0].text[0] == "~" and at.before.lower() in _ROUGHLY:
        return words.removeprefix("about ")
    is_relation = at[0].text in _RELATIONS and not words.startswith("is ") and words.strip()
    left = at[-1]
    has_subject = left.sign or len(left.text) == 1 or left.text[-1:].isdigit() or (at[0].sign and left.text)
    return f"is {words}" if is_relation and has_subject and left.trail.strip(")") in ("", ",") else words


def _signed(at: Place) -> str:
    sign = at[0].sign
    if "/" in sign and at.before.isdecimal():
        return and_fraction(number(sign))
    return number(sign) if sign[0].isdigit() else spell(sign) if len(sign) == 1 else sign


def _words(at: Place) -> str:
    for rule in _WITH_DIGITS if _DIGIT.search(at[0].text) else _WITHOUT_DIGITS:
        if words := rule(at):
            return " ".join(words.split())
    return " ".join(compounds.compound(at, _words).split())


def _as_letters(token: Token, voice: str) -> str | None:
    """An initialism is one word, stressed on its last letter."""
    letters = token.spoken.split()
    if len(letters) < 2 or token.spoken != spell(token.text) or _DIGIT.search(token.text):
        return None
    *first, last = (alone(letter, voice) for letter in letters)
    return restressed("".join(first), -1) + last
