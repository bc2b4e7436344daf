"""English as people write it, put into the words that they would say."""

import re

from sonant.speech.text.alphabet import restressed
from sonant.speech.text.english import (
    abbreviations,
    capitals,
    compounds,
    dates,
    homographs,
    money,
    phones,
    quantities,
    roman,
    times,
    units,
)
from sonant.speech.text.english.context import table
from sonant.speech.text.english.numerals import spell, with_british_and
from sonant.speech.text.pronunciation import alone
from sonant.speech.text.tokens import Place, Token

# The first rule that answers is taken, so the narrow come before the broad.
_WITH_DIGITS = (
    quantities.idiom,
    compounds.address,
    dates.year_first,
    dates.year_last,
    phones.spaced,
    money.money,
    phones.joined,
    phones.unbroken,
    times.with_seconds,
    times.verse,
    times.clock,
    times.half_of_day,
    units.height,
    units.length_in_marks,
    dates.day_and_month,
    dates.month_and_year,
    dates.month_to_day,
    dates.joined_date,
    dates.day_of_month,
    dates.decade,
    dates.apostrophe_year,
    dates.years,
    dates.plain_year,
    quantities.ordinal_number,
    quantities.slashed,
    quantities.rating,
    quantities.dotted,
    quantities.plain,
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
    abbreviations.postal,
    units.unit_after_number,
    money.currency_alone,
    dates.short_name,
    roman.numeral,
    roman.small_numeral,
    abbreviations.abbreviation,
    abbreviations.initials,
    capitals.letter_a,
    capitals.capitals,
    compounds.address,
)
_DIGIT = re.compile(r"[\d¼-¾⅐-⅞]")
# Sounds that espeak spells out or gets wrong.
_NOISES = table("shh=ʃː; shhh=ʃː; hmm=hˈʌm; hmmm=hˈʌm; hm=hˈʌm; mmm=ˈʌm")


def read(tokens: list[Token], voice: str) -> None:
    """Give each token its `spoken` words, and its `phonemes` if espeak would choose the wrong ones."""
    for index, token in enumerate(tokens):
        at = Place(tokens, index, british=voice != "en-us")
        if token.phonemes:
            token.spoken = (
                token.spoken or "this"
            )  # stands in for it, so that its neighbours are said as usual
        elif not token.spoken:
            token.spoken = _words(at)
            token.phonemes = _NOISES.get(token.lower)
            _read_dash(at)
        if at.british and _DIGIT.search(token.text):
            token.spoken = with_british_and(token.spoken)
    for token in tokens:  # only now, since a rule may change the token before its own
        token.phonemes = token.phonemes or _as_letters(token, voice)
    homographs.choose(tokens, voice)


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


def _read_dash(at: Place) -> None:
    """A dash that stands alone between two numbers or dates is a word."""
    is_number = _DIGIT.search(at[0].text) or (
        at[0].lower in ("am", "pm", "a.m", "p.m") and _DIGIT.search(at.before)
    )
    if at[0].trail not in ("-", "–"):
        return
    if (is_number and re.match(r"[$€£]?\d", at[1].text)) or dates.is_between_dates(at):
        is_sum = any(at[step].text in ("=", "+", "equals") for step in range(-3, 5))
        at[0].spoken += " minus" if is_sum else " to"
        at[0].trail = ""
