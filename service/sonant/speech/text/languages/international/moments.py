"""Dates and times of day."""

import re
from decimal import Decimal
from functools import cache

from sonant.speech.text.languages.international.amounts import in_hundreds
from sonant.speech.text.languages.international.joining import drop_stop, join
from sonant.speech.text.languages.international.numerals import cardinal, gender_of
from sonant.speech.text.languages.international.units import measure_name
from sonant.speech.text.languages.international.wording import Wording, wording
from sonant.speech.text.normalizing.rules import Match, rule
from sonant.speech.text.tokenizing.tokens import Place

_TIME = r"([01]?\d|2[0-4])(?:[:hH.]([0-5]\d)(?::([0-5]\d))?(?:h|min)?|h)"
_BEFORE_TIMES = ("las", "la", "alle", "dalle", "ore", "às", "das", "à", "के")


@cache
def _names(locale: str, width: str) -> list[str]:
    from babel.dates import get_month_names

    names = get_month_names("wide" if width == "wide" else "abbreviated", locale=locale)
    return [names[month].rstrip(".॰") for month in range(1, 13)]


def month_named(word: str, words: Wording) -> str | None:
    """In full, from its name or the start of it."""
    word = word.lower().rstrip("॰")
    names = _names(words.locale, "wide")
    short = dict(zip(_names(words.locale, "short"), names, strict=True))
    return word if word in names else short.get(word) or (names[8] if word in ("sep", "sept") else None)


def _day(day: int, words: Wording) -> str:
    return words.first_day if day == 1 else cardinal(day, words)


def _date(day: int, month: int, year: str | None, words: Wording) -> str | None:
    if month > 12 >= day:
        day, month = month, day
    if not (1 <= day <= 31 and 1 <= month <= 12):
        return None
    n = int(year or 0)
    said = in_hundreds(n, words) if words.years and 1100 <= n < 2000 else cardinal(n, words)
    template = words.date.replace("|", "") if year else words.date.partition("|")[0]
    return template.format(day=_day(day, words), month=_names(words.locale, "wide")[month - 1], year=said)


@rule(r"(\d\d?)([-/.])(\d\d?)\2([12]\d{3}|(?<=/)\d\d)")
def day_first(found: Match, at: Place) -> str | None:
    return _date(int(found[1]), int(found[3]), found[4], wording(at.tag))


@rule(r"(0[1-9]|1[0-2])[-/](19\d\d|20\d\d)")
def month_and_year(found: Match, at: Place) -> str | None:
    words = wording(at.tag)
    date = _date(2, int(found[1]), found[2], words) or ""
    return date[date.index(_names(words.locale, "wide")[int(found[1]) - 1]) :]


@rule(r"([12]\d{3})([-/.])(\d\d?)\2(\d\d?)")
def year_first(found: Match, at: Place) -> str | None:
    return _date(int(found[4]), int(found[3]), found[1], wording(at.tag))


@rule(r"(\d\d?)(?:/|-(?=0))(0?[1-9]|1[0-2])")
def day_and_month(found: Match, at: Place) -> str | None:
    """Where it is no likely fraction."""
    day, month = int(found[1]), int(found[2])
    is_date = day > month or found[1][0] == "0" or found[2][0] == "0" or at.before.lower() == "dia"
    return _date(day, month, None, wording(at.tag)) if is_date and found[0] != "24/7" else None


@rule(r"\d\d?(?:/\d\d?)+")
def days(found: Match, at: Place) -> str | None:
    """Les 17/18 juin."""
    words = wording(at.tag)
    following = at.moved(1).after if at.after == "de" else at.after
    if not (following and month_named(following, words)):
        return None
    return ", ".join(_day(int(day), words) for day in found[0].split("/"))


@rule(r"0?([1-9]|[12]\d|3[01])")
def day_before_month(found: Match, at: Place) -> str | None:
    words = wording(at.tag)
    following = at.moved(1).after if at.after == "de" else at.after
    is_bare = "{day} de" in words.date and len(at.after) > 3  # 5 febrero
    is_early = found[1] == "1" or found[0][0] == "0"
    if not ((is_early or is_bare) and following and month_named(following, words)):
        return None
    return _day(int(found[1]), words) + " de" * is_bare


@rule(r"\D{3,4}")
def short_weekday(found: Match, at: Place) -> str | None:
    if at[0].trail not in (".", ".,") or not re.fullmatch(r"\d\d?(?:er|[º°]|/[\d/]+)?", at[1].text):
        return None
    if at.before.isdecimal() or at.moved(-1).before.isdecimal():  # 3 de mar. 25
        return None
    from babel.dates import get_day_names

    names = get_day_names(locale=wording(at.tag).locale).values()
    name = next((name for name in names if name.startswith(at[0].lower)), None)
    if name:
        drop_stop(at)
    return name


@rule(r"\D{3,5}")
def short_month(found: Match, at: Place) -> str | None:
    day = at.moved(-1).before if at.before == "de" else at.before
    if not (re.fullmatch(r"\d\d?(?:er|º|°)?", day) and (at[0].trail[:1] == "." or at[1].text[:1].isdigit())):
        return None
    name = month_named(found[0], wording(at.tag))
    if name and name != at[0].lower:
        drop_stop(at)
    return name


def _clock(hour: str, minute: str | None, second: str | None, at: Place) -> str:
    words = wording(at.tag)

    def unit(symbol: str, count: str) -> str:
        return measure_name(symbol, Decimal(int(count)), words) or ""

    def counted(count: str, symbol: str) -> str:
        name = unit(symbol, count)
        return f"{cardinal(int(count), words, gender_of(name, words))} {name}"

    is_clock = int(hour) > 9 or at.before.lower() in _BEFORE_TIMES or at.after in words.hour_words
    seconds = f" {words.sign('and')} {counted(second, 's')}" if second and int(second) else ""
    if minute and seconds and not is_clock:
        return f"{counted(hour, 'h')}, {counted(minute, 'min')}{seconds}"
    template = words.clock if int(minute or 0) else words.whole_hour
    return (
        template.format(
            hour=cardinal(int(hour), words, "feminine"),
            hours=unit("h", hour) if "{hours}" in template else "",
            minute=cardinal(int(minute or 0), words, "feminine" if words.locale == "fr" else None),
        )
        + seconds
    )


@rule(rf"{_TIME}(?:[-–](?:{_TIME}|(\d\d?)))?(?i:([ap])\.?m)?")
def clock(found: Match, at: Place) -> str | None:
    words = wording(at.tag)
    is_marked = (at.after in words.hour_words and at.after != "h") or bool(
        re.fullmatch(r"[ap]\.?m?", at.after)
    )
    is_timed = at.before.lower() in _BEFORE_TIMES or found[0].endswith("h") or found[8]
    if re.match(r"\d+\.", found[0]) and not (is_timed or (is_marked and at.after != "a")):
        return None
    if not (found[2] or found[4] or found[7]):
        return None  # 3h is read as any unit is
    said = _clock(found[1], found[2], found[3], at)
    if found[4] or found[7]:
        said += f" {words.sign('to')} {_clock(found[4] or found[7], found[5], found[6], at)}"
    if at.after in words.hour_words:
        join(at, 1)
    elif at[0].trail in ("-", "–") and re.fullmatch(_TIME, at[1].text):
        said, at[0].trail = f"{said} {words.sign('to')}", ""
    return f"{said} {found[8]} M" if found[8] else said


@rule(r"[01]?\d|2[0-4]")
def spaced_clock(found: Match, at: Place) -> str | None:
    """14 h 30."""
    minute = at.moved(1).after
    if at.after != "h" or not re.fullmatch(r"[0-5]\d", minute) or at.moved(2).after == "min":
        return None
    join(at, 2)
    return _clock(found[0], minute, None, at)
