"""Dates, years and decades."""

import math
import re

from sonant.speech.text.english.context import (
    has_stop,
    is_about_scores,
    is_content_word,
    is_plural_noun,
    take_stop,
    word_set,
)
from sonant.speech.text.english.numerals import cardinal, ordinal, pair, plural, year
from sonant.speech.text.english.rules import Match, rule
from sonant.speech.text.english.times import clock_words
from sonant.speech.text.english.units import unit
from sonant.speech.text.tokens import Place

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
_MONTH_OF = {form: name for name in _MONTHS for form in (name, name[:3])} | {"Sept": "September"}
_DAY_OF = {name[:3]: name for name in _DAYS} | {"Tues": "Tuesday", "Thur": "Thursday", "Thurs": "Thursday"}
_MONTH = f"(?i:{'|'.join(_MONTH_OF)})"
_SHORT = "|".join(form for form, name in (_MONTH_OF | _DAY_OF).items() if form != name)
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_TH = "(?:st|nd|rd|th)?"
_YEAR = r"(?:1\d\d\d|2[01]\d\d)"
_BEFORE_YEARS = word_set(
    "in since year until till circa c ca during early late mid © copyright summer winter spring fall autumn"
)
_BEFORE_DATES = word_set("on due until till dated date deadline expires born")
_HINTS = word_set("by from since before after through starting starts ends ending effective closed opens")
_DATE_NOUNS = word_set("due date deadline birthday anniversary appointment scheduled rescheduled postponed")
_ARITHMETIC = r"[%=+×]|\b(?:multipl|divid|scale|fraction|equal|probabilit|chance|odds|correct|got\b|only\b)"
_BETWEEN_DAYS = word_set("to and through or &")
_ERAS = word_set("AD BC CE BCE")


def _month(word: str) -> str | None:
    """In lower case, may and march are more often verbs."""
    return None if word in ("may", "march", "mar", "august") else _MONTH_OF.get(word.title())


def _date(day: int, month: int, written_year: str, at: Place, *, day_first: bool) -> str | None:
    if not (1 <= day <= 31 and 1 <= month <= 12):
        return None
    name = _MONTHS[month - 1]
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
    day, month = (first, second) if day_first else (second, first)
    return _date(day, month, found[4], at, day_first=day_first)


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
    day, month = (first, second) if day_first else (second, first)
    return _date(day, month, "", at, day_first=day_first)


def _is_usual_fraction(written: str) -> bool:
    top, bottom = map(int, written.split("/"))
    is_usual = bottom in (2, 3, 4, 5, 8, 10) or (bottom in (6, 12, 16) and math.gcd(top, bottom) == 1)
    return top <= bottom and is_usual and not written.startswith("0")


@rule(r"(0[1-9]|1[0-2]|[1-9])/(19\d\d|20\d\d)")
def month_and_year(found: Match, _: Place) -> str:
    return f"{_MONTHS[int(found[1]) - 1]} {year(int(found[2]))}"


@rule(rf"({_MONTH})\.?[-–]({_DAY}){_TH}")
def month_to_day(found: Match, at: Place) -> str | None:
    """The middle of 15 March–2 April."""
    if not _month(at.after):
        return None
    return f"{_MONTH_OF[found[1].title()]} to the {ordinal(int(found[2]))} of"


def is_between_dates(at: Place) -> bool:
    """Whether a day and its month end here, and another pair follows."""
    pairs = (f"{at[first].text} {at[first + 1].text}" for first in (-1, 1))
    return all(re.fullmatch(rf"{_DAY}{_TH} {_MONTH}|{_MONTH} {_DAY}{_TH}", pair) for pair in pairs)


@rule(rf"({_DAY}){_TH}[-–/]?({_MONTH})(?:[-/]?(\d{{4}}|\d\d))?")
def joined_date(found: Match, at: Place) -> str | None:
    if _month(at.before) and not found[3]:  # Jan 1-Feb 3
        at[0].trail = at[0].trail.removeprefix(".")
        at[1].spoken = ordinal(int(at.after)) if re.fullmatch(_DAY, at.after) else ""
        return f"{ordinal(int(found[1]))} to {_MONTH_OF[found[2].title()]}"
    month = _MONTHS.index(_MONTH_OF[found[2].title()]) + 1
    return _date(int(found[1]), month, found[3] or "", at, day_first=True)


@rule(rf"({_DAY}){_TH}(?:[-–]({_DAY}){_TH})?")
def day_of_month(found: Match, at: Place) -> str | None:
    days = [ordinal(int(day)) for day in found.groups() if day]
    continues = at.before in _BETWEEN_DAYS and at[-2].text.isdigit() and _month(at[-3].text)
    counts = is_plural_noun(at.after) and at[-2].lower == "in"
    follows_month = _month(at.before) and not is_between_dates(at.moved(-1))
    if (follows_month or (continues and not is_content_word(at.after))) and not counts:
        return " to ".join(days)
    month = re.sub(rf"\.?[-–]{_DAY}{_TH}$", "", at.after) if _month(at[2].text) else at.after
    if _month(month) and not (at.after == "May" and at[2].text in ("I", "we")):
        return f"{_the(at)} {' to the '.join(days)} of"
    if at.after in _BETWEEN_DAYS and re.fullmatch(_DAY + _TH, at[2].text) and _month(at.moved(2).after):
        return f"{_the(at)} {' to the '.join(days)}"
    return None


@rule(rf"({_SHORT})(?:\.?[-–]({_SHORT}|May))?")
def short_name(found: Match, at: Place) -> str | None:
    """Jan, Sat and Sun are also names and words, so they need a date around them."""
    names = [_MONTH_OF.get(form) or _DAY_OF[form] for form in found.groups() if form]
    near = [at[step].text for step in (-2, -1, 1, 2)]
    is_dated = (
        at[1].text[:1].isdigit()
        or at.before[:1].isdigit()
        or any(word in _DAY_OF or _month(word) for word in near)
    )
    is_plain = found[0] not in ("Jan", "Mar", "Jun", "Sat", "Sun", "Wed", "Mon", "Thu")
    is_cued = has_stop(at) and at.before in ("on", "in", "until", "next", "last", "every")
    if (at.before.lower() == "the" and found[0] == "Sun") or not (is_dated or is_plain or is_cued):
        return None
    take_stop(at, ends_before_names=not (_month(at[1].text) or at[1].text in _DAY_OF))
    return " to ".join(names)


@rule(r"(1\d\d0|20\d0|[1-9]0|100(?=s$))'?s")
def decade(found: Match, at: Place) -> str | None:
    if found[1] == "100" and at.after != "of":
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
    return plural(year(int(found[1]))).removeprefix("one ")


@rule(r"\d\d")
def apostrophe_year(found: Match, at: Place) -> str | None:
    if not at[0].lead.endswith("'") or "'" in at[0].trail:
        return None
    at[0].lead = at[0].lead[:-1]
    return _short_year(found[0])


@rule(rf"({_YEAR})[-–/]({_YEAR}|\d\d|present)")
def years(found: Match, at: Place) -> str | None:
    if found[2].isdigit() and _counts(at):
        return None
    last = (
        found[2]
        if found[2].isalpha()
        else year(int(found[2]))
        if len(found[2]) == 4
        else _short_year(found[2])
    )
    return f"{year(int(found[1]))} to {last}"


@rule(_YEAR)
def plain_year(found: Match, at: Place) -> str | None:
    """A number from 1000 to 2199 is a year unless it counts something."""
    value = int(found[0])
    is_cued = (
        at.before.lower() in _BEFORE_YEARS or _month(at[-1].text) or _month(at[-2].text) or at.after in _ERAS
    )
    if at.after != "in" and at.after.islower() and unit(at.after, singular=True):
        return None
    is_named = at.after.istitle() or at.before.lower() in ("of", "from", "by", "between", "and", "to")
    return year(value) if is_cued or ((1400 <= value < 2100 or is_named) and not _counts(at)) else None


def _counts(at: Place) -> bool:
    noun = at.after
    if noun != "in" and noun and unit(noun, singular=True):
        return True
    return is_plural_noun(noun) and at.before.lower() not in ("the", "its", "their", "our", "his", "her")
