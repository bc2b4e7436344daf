"""Dates, years and decades."""

import math
import re

from sonant.speech.text.languages.english.context import (
    has_stop,
    is_about_scores,
    is_content_word,
    is_plural_noun,
    take_stop,
)
from sonant.speech.text.languages.english.numerals import cardinal, in_pairs, ordinal, pair, plural, year
from sonant.speech.text.languages.english.times import clock_words
from sonant.speech.text.languages.english.units import unit
from sonant.speech.text.normalizing.rules import Match, rule
from sonant.speech.text.tokenizing.tokens import Place
from sonant.speech.text.wordlists import word_set

_MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_MONTH_OF = {form: name for name in _MONTHS for form in (name, name[:3])} | {
    "Sept": "September",
    "Febr": "February",
}
_DAY_OF = {name[:3]: name for name in _DAYS} | {"Tues": "Tuesday", "Thur": "Thursday", "Thurs": "Thursday"}
_MONTH = f"(?i:{'|'.join(_MONTH_OF)})"
_SHORT = "|".join(form for form, name in (_MONTH_OF | _DAY_OF).items() if form != name)
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_TH = "(?i:st|nd|rd|th)?"
_YEAR = r"(?:1\d\d\d|2[01]\d\d)"
_BEFORE_YEARS = word_set(
    """in since year until till circa c ca during early late mid © copyright born died founded summer winter
    spring fall autumn"""
)
_BEFORE_DATES = word_set("on due until till dated date deadline expires born")
_HINTS = word_set("by from since before after through starting starts ends ending effective closed opens")
_DATE_NOUNS = word_set("due date deadline birthday anniversary appointment scheduled rescheduled postponed")
_ARITHMETIC = r"[%=+×]|\b(?:multipl|divid|scale|fraction|equal|probabilit|chance|odds|correct|got\b|only\b)"
_BETWEEN_DAYS = word_set("to and through or &")
ERAS = word_set("AD BC CE BCE")


def month(word: str) -> str | None:
    """In lower case, may and march are more often verbs."""
    return None if word in ("may", "march", "mar", "august") else _MONTH_OF.get(word.title())


def weekday(word: str) -> bool:
    return word.title() in _DAYS or (word.title() in _DAY_OF and word not in ("sat", "sun", "wed"))


def is_short_name(word: str) -> bool:
    name = word.title()
    return name in _DAY_OF or _MONTH_OF.get(name, name) != name


def _is_month(at: Place, word: str) -> bool:
    """A year near it makes even "may" one."""
    has_year = any(re.fullmatch(_YEAR, at[step].text) for step in (1, 2))
    return bool(month(word)) or (word.title() in _MONTH_OF and (has_year or at[0].spoken == "March"))


def _date(day: int, index: int, written_year: str, at: Place, *, day_first: bool) -> str | None:
    if not (1 <= day <= 31 and 1 <= index <= 12):
        return None
    name = _MONTHS[index - 1]
    words = f"{_the(at)} {ordinal(day)} of {name}" if day_first else f"{name} {ordinal(day)}"
    if not written_year:
        return words
    return f"{words}, {year(int(written_year)) if len(written_year) == 4 else _short_year(written_year)}"


def _short_year(digits: str) -> str:
    return pair(int(digits)) if int(digits) else "two thousand"


def _the(at: Place) -> str:
    return "" if at.before.lower() == "the" else "the"


@rule(r"([12]\d{3})([-/.])(\d\d?)\2(\d\d?)(?:T(\d\d):(\d\d)(?::(\d\d)(?:\.\d+)?)?(Z)?)?")
def year_first(found: Match, at: Place) -> str | None:
    words = _date(int(found[4]), int(found[3]), found[1], at, day_first=at.british)
    if not (words and found[5]):
        return words
    seconds = f"and {cardinal(int(found[7]))} seconds" if int(found[7] or 0) else ""
    return f"{words} at {clock_words(found[5], found[6])} {seconds} {'U T C' if found[8] else ''}"


@rule(rf"(\d\d?)([-/.])(\d\d?)\2({_YEAR}|\d\d)")
def year_last(found: Match, at: Place) -> str | None:
    first, mark, second = int(found[1]), found[2], int(found[3])
    if len(found[4]) == 2 and mark != "/" and at.before.lower() not in ("on", "due", "dated", "born"):
        return None  # a version, or a sort code
    day_first = second <= 12 and (at.british or first > 12 or mark == ".")
    day, index = (first, second) if day_first else (second, first)
    return _date(day, index, found[4], at, day_first=day_first)


@rule(r"(\d\d?/\d\d?)(?:[-–](\d\d?/\d\d?))?")
def day_and_month(found: Match, at: Place) -> str | None:
    """3/4 needs a word that only a date follows. 12/31, an unlikely fraction, needs less."""
    pairs = [written for written in found.groups() if written]
    if found[0] in ("9/11", "24/7") or at.after == "of" or unit(at.after or "?", singular=True):
        return None
    dates = [_slashed_date(written, at) for written in pairs]
    if not all(dates):
        return None
    before = at[-1].lower if at[-1].trail == ":" else at.before.lower()
    is_cued = before in _BEFORE_DATES or at[-1].text.title() in (*_DAYS, *_DAY_OF)
    return " to ".join(filter(None, dates)) if is_cued or _are_likely_dates(pairs, at) else None


def _are_likely_dates(pairs: list[str], at: Place) -> bool:
    near = " ".join(at[step].lower for step in range(-4, 3))
    if is_about_scores(at) or is_plural_noun(at.after) or re.search(_ARITHMETIC, near):
        return False
    others = [at[2 * side].text for side in (-1, 1) if at[side].text in _BETWEEN_DAYS]
    ends = pairs + [written for written in others if re.fullmatch(r"\d\d?/\d\d?", written)]
    is_hinted = (
        len(ends) > 1
        or at.before.lower() in _HINTS
        or any(at[-step].lower in _DATE_NOUNS for step in (1, 2, 3))
        or int(pairs[0].split("/")[0 if at.british else 1]) > 20
    )
    return (
        is_hinted and all(_slashed_date(end, at) for end in ends) and not all(map(_is_usual_fraction, ends))
    )


def _slashed_date(written: str, at: Place) -> str | None:
    first, second = map(int, written.split("/"))
    day_first = second <= 12 and (at.british or first > 12)
    day, index = (first, second) if day_first else (second, first)
    return _date(day, index, "", at, day_first=day_first)


def _is_usual_fraction(written: str) -> bool:
    top, bottom = map(int, written.split("/"))
    is_usual = bottom in (2, 3, 4, 5, 8, 10) or (bottom in (6, 12, 16) and math.gcd(top, bottom) == 1)
    return top <= bottom and is_usual and not written.startswith("0")


@rule(r"(0[1-9]|1[0-2])/([23]\d)")
def expiry(found: Match, at: Place) -> str | None:
    """On a card, 09/27 is a month and a year."""
    is_card = any(at[-step].lower in ("card", "visa", "mastercard", "exp", "expiry") for step in range(1, 8))
    if not (is_card and any(at[-step].lower.startswith("exp") for step in (1, 2, 3))):
        return None
    return f"{_MONTHS[int(found[1]) - 1]} {year(2000 + int(found[2]))}"


@rule(r"(0[1-9]|1[0-2]|[1-9])/(19\d\d|20\d\d)")
def month_and_year(found: Match, _: Place) -> str:
    return f"{_MONTHS[int(found[1]) - 1]} {year(int(found[2]))}"


@rule(rf"({_MONTH})\.?[-/]?({_DAY}){_TH}(?:[-/,](\d{{4}}|\d\d))?|({_MONTH})[-/.]?({_YEAR})")
def month_first(found: Match, at: Place) -> str | None:
    name = _MONTH_OF[(found[1] or found[4]).title()]
    if found[4]:
        return f"{name} {year(int(found[5]))}"
    return _date(int(found[2]), _MONTHS.index(name) + 1, found[3] or "", at, day_first=False)


@rule(r"(?:Q([1-4])|([1-4])Q)'?(\d\d|20\d\d)|FY'?(\d\d)")
def quarter(found: Match, _: Place) -> str:
    written = found[3] or found[4]
    name = "F Y" if found[4] else f"Q {cardinal(int(found[1] or found[2]))},"
    return f"{name} {year(int(written)) if len(written) == 4 else _short_year(written)}"


@rule(rf"({_DAY}){_TH}[-–/]?({_MONTH})(?:[-/]?(\d{{4}}|\d\d))?")
def joined_date(found: Match, at: Place) -> str | None:
    index = _MONTHS.index(_MONTH_OF[found[2].title()]) + 1
    return _date(int(found[1]), index, found[3] or "", at, day_first=True)


@rule(rf"({_DAY}){_TH}(?:[-–]({_DAY}){_TH})?")
def day_of_month(found: Match, at: Place) -> str | None:
    days = [ordinal(int(day)) for day in found.groups() if day]
    continues = at.before in _BETWEEN_DAYS and at[-2].text.isdigit() and month(at[-3].text)
    counts = is_plural_noun(at.after) and at[-2].lower == "in"
    if (_is_month(at.moved(-1), at.before) or (continues and not is_content_word(at.after))) and not counts:
        return (" and " if at[-2].lower == "between" else " to ").join(days)
    if _is_month(at.moved(1), at.after) and not (at.after == "May" and at[2].text in ("I", "we")):
        return f"{_the(at)} {' to the '.join(days)} of"
    if at.after in _BETWEEN_DAYS and re.fullmatch(_DAY + _TH, at[2].text) and month(at.moved(2).after):
        return f"{_the(at)} {' to the '.join(days)}"
    return None


@rule(rf"(?i:{_SHORT})")
def short_name(found: Match, at: Place) -> str | None:
    """Jan, Sat and Sun are also names and words, so they need a date around them."""
    form = found[0].title()
    near = [at[step].text for step in (-2, -1, 1, 2)]
    is_numbered = bool(re.match(r"\d|noon|closed", at[1].text) or re.fullmatch(_DAY + _TH, at.before))
    is_dated = any(weekday(word) or month(word) for word in near) or (is_numbered and at[0].trail != ",")
    is_word = form in ("Jan", "Mar", "Jun", "Sat", "Sun", "Wed", "Mon", "Thu")
    is_cued = has_stop(at) and at.before in ("on", "in", "until", "next", "last", "every")
    if found[0].islower():
        is_sure = form not in ("Sat", "Sun", "Wed") and is_dated and (form != "Mar" or has_stop(at))
    else:
        is_sure = is_dated or is_cued or (found[0] == form and (is_numbered or not is_word))
    if not is_sure or (at.before.lower() == "the" and form in ("Sun", "Sat") and not month(at[1].text)):
        return None
    take_stop(at, ends_before_names=not (month(at[1].text) or weekday(at[1].text)))
    return _MONTH_OF.get(form) or _DAY_OF[form]


@rule(r"c|C|cent|cc")
def century(found: Match, at: Place) -> str | None:
    if not re.fullmatch(r"\d\d?(?:st|nd|rd|th)(?:[-–]\d\d?(?:st|nd|rd|th))?", at.before):
        return None
    take_stop(at, never_ends=at[1].text.replace(".", "") in ERAS, ends_before_names=True)
    return "centuries" if found[0] == "cc" else "century"


@rule(r"[1-9]\d\d")
def early_year(found: Match, at: Place) -> str | None:
    is_dated = at.before.replace(".", "") in ("AD", "year") or at.after.replace(".", "") in ERAS
    return in_pairs(found[0]) if is_dated and not _counts(at) else None


@rule(r"(1\d\d0|20\d0|[1-9]\d?0)'?s")
def decade(found: Match, at: Place) -> str | None:
    if len(found[1]) == 3 and at.after != "of" and at.before.lower() != "the":
        return None
    is_short = len(found[1]) == 2
    if (
        is_short
        and "'" not in at[0].lead + found[0]
        and at.before.lower()
        in ("in", "for", "after", "every", "wait", "took", "than", "within", "a", "about", "to")
    ):
        return None  # seconds
    at[0].lead = at[0].lead.removesuffix("'")
    return plural(in_pairs(found[1])).removeprefix("one ")


@rule(r"\d\d")
def apostrophe_year(found: Match, at: Place) -> str | None:
    if not at[0].lead.endswith("'") or "'" in at[0].trail:
        return None
    at[0].lead = at[0].lead[:-1]
    return _short_year(found[0])


@rule(rf"({_YEAR})[-–/]({_YEAR}|\d\d)")
def years(found: Match, at: Place) -> str | None:
    if _counts(at):
        return None
    last = year(int(found[2])) if len(found[2]) == 4 else _short_year(found[2])
    return f"{year(int(found[1]))} {'and' if at.before.lower() == 'between' else 'to'} {last}"


@rule(_YEAR)
def plain_year(found: Match, at: Place) -> str | None:
    """A number from 1000 to 2199 is a year unless it counts something."""
    value = int(found[0])
    is_cued = (
        at.before.lower() in _BEFORE_YEARS
        or month(at[-1].text)
        or month(at[-2].text)
        or ERAS & {at.after.replace(".", ""), at.before}
    )
    if at.after != "in" and at.after.islower() and unit(at.after, singular=True):
        return None
    is_recent = value > 1700 and value % 50 and at.before.lower() in ("from", "by", "after", "before")
    is_named = at.after.istitle() or at.before.lower() in ("of", "from", "by", "between", "and", "to")
    return (
        year(value)
        if is_cued or is_recent or ((1400 <= value < 2100 or is_named) and not _counts(at))
        else None
    )


def _counts(at: Place) -> bool:
    noun = at.after
    if noun != "in" and noun and unit(noun, singular=True):
        return True
    return is_plural_noun(noun) and at.before.lower() not in ("the", "its", "their", "our", "his", "her")
