"""SSML's `say-as`: its content as a typed value, in the forms that Amazon, Google and Azure take."""

import re
from collections.abc import Iterator

from sonant.speech.text.characters import ROMAN, roman_value
from sonant.speech.text.normalizing.times import parse_time
from sonant.speech.text.parsing.ssml.attributes import Attributes, pause, required
from sonant.speech.text.spans import SayAs, Span, Text, text_spans
from sonant.speech.text.values import (
    Cardinal,
    Characters,
    Date,
    Digits,
    Duration,
    Fraction,
    Measure,
    Money,
    Ordinal,
    Telephone,
    Value,
)

_MAX_VALUE_CHARACTERS = 100
_FIRST_YEAR_OF_THE_1900S = 69  # as in POSIX, a year of two digits is from 1969 to 2068
_SPELLED = ("characters", "spell-out", "verbatim", "letters", "alphanumeric")
_AMOUNT = r"(?P<amount>-?\d(?:[\d.,]*\d)?)"
_DIGITS = r"\d(?:\W{0,3}\d){0,40}"
_EXTENSION = r" ?(?i:x|ext\.?) ?(?P<extension>\d{1,9})"
_TELEPHONE = rf"(?P<plus>\+)?\(?(?P<number>{_DIGITS})(?:{_EXTENSION})?"


def say_as(content: str, attributes: Attributes, start: int, end: int) -> Iterator[Span]:
    """Content that is not of its kind, or whose kind is unknown, is read by its form as any text is."""
    kind = required("say-as", "interpret-as", attributes).strip().lower()
    form = attributes.get("format", "")[:_MAX_VALUE_CHARACTERS].strip().lower()
    if kind == "number" and form in ("ordinal", "digits", "telephone"):
        kind = form
    if kind in ("expletive", "bleep"):
        yield pause({})
        return
    for text in (span.text for span in text_spans(content, start, end)):
        if kind in ("fraction", "unit"):  # Amazon's 3+1/2 is three and a half
            text = re.sub(r"(?<=\d)\+(\d{1,9}/\d{1,9}) ?", r" \1 ", text)
        done = 0
        for found, value in _values(text, kind, form):
            yield Text(text[done : found.start()], start, end)
            yield SayAs(found[0], start, end, value)
            done = found.end()
        yield Text(text[done:], start, end)


def _values(content: str, kind: str, form: str) -> Iterator[tuple[re.Match[str], Value]]:
    """Letters and digits may be of any length, and have other words among them."""
    if kind in _SPELLED:
        for found in re.finditer(rf"\S{{1,{_MAX_VALUE_CHARACTERS}}}", content):
            yield found, Characters(found[0])
    elif kind in ("digits", "number_digit"):
        for found in re.finditer(_DIGITS, content):
            yield found, Digits(tuple(re.findall(r"\d+(?:\.\d+)*", found[0])))
    elif kind == "telephone":
        for found in re.finditer(_TELEPHONE, content):
            groups = tuple(re.findall(r"\d+", found["number"]))
            yield found, Telephone(groups, found["extension"] or "", bool(found["plus"]))
    else:
        whole = re.fullmatch(rf"(?s).{{1,{_MAX_VALUE_CHARACTERS}}}", content)
        if whole and (value := _value(" ".join(content.split()), kind, form)):
            yield whole, value


def _value(content: str, kind: str, form: str) -> Value | None:
    match kind:
        case "cardinal" | "number" if (number := _whole_number(content, grouped=False)) is not None:
            return Cardinal(number)
        case "ordinal" if (number := _whole_number(content, grouped=True)) is not None:
            return Ordinal(number)
        case "fraction" if found := re.fullmatch(r"(?:(\d{1,9}) )?(\d{1,9})/([1-9]\d{0,8})", content):
            return Fraction(int(found[2]), int(found[3]), int(found[1]) if found[1] else None)
        case "date":
            return _date(content, form)
        case "time":
            return _duration(content, "") or parse_time(re.sub(r" (?=[AaPp])", "", content))
        case "duration":
            return _duration(content, form or "hms")
        case "currency" | "money":
            return _money(content)
        case "unit" if found := re.fullmatch(rf"{_AMOUNT} ?(?P<unit>[^\d\s.,+/]\S*)", content):
            return Measure(found["amount"], found["unit"])
    return None


def _whole_number(content: str, *, grouped: bool) -> int | None:
    """Whether 1.001 is grouped or has decimals is for the language to say, unless it is an ordinal."""
    if re.fullmatch(r"\d{1,15}", content) or (grouped and re.fullmatch(r"\d{1,3}([,. ]\d{3}){1,4}", content)):
        return int(re.sub(r"\D", "", content))
    return roman_value(content) if re.fullmatch(ROMAN, content) else None


def _money(content: str) -> Money | None:
    currency = r"(?P<currency>[A-Z]{3}|[A-Z]{0,2}[^\w\s.,-])"
    found = re.fullmatch(f"{currency} ?{_AMOUNT}", content) or re.fullmatch(f"{_AMOUNT} ?{currency}", content)
    return Money(found["amount"], found["currency"]) if found else None


def _date(content: str, form: str) -> Date | None:
    fields = _date_fields(content, form)
    year, month, day = (int(fields[name]) if name in fields else None for name in "ymd")
    if not fields or month not in (None, *range(1, 13)) or day not in (None, *range(1, 32)):
        return None
    if year is not None and len(fields["y"]) <= 2:
        year += 1900 if year >= _FIRST_YEAR_OF_THE_1900S else 2000
    return Date(year, month, day)


def _date_fields(content: str, form: str) -> dict[str, str]:
    """The digits of `y`, `m` and `d`, as far as they are given. Amazon writes `????0922` for no year."""
    if not re.fullmatch(r"[\d?]{1,8}(?:[-./ ][\d?]{1,4}){0,2}", content):
        return {}
    order, numbers = list(dict.fromkeys(re.findall("[ymd]", form))), re.split("[-./ ]", content)
    if len(numbers) == 1 and len(content) == 8:
        order = order if len(order) == 3 else list("ymd")
        numbers = list(_unpacked(content, order))
    if len(order) != len(numbers):
        return {}
    fields = zip(order, numbers, strict=True)
    return {name: number for name, number in fields if number.isdecimal() and len(number) <= 4}


def _unpacked(digits: str, order: list[str]) -> Iterator[str]:
    for name in order:
        width = 4 if name == "y" else 2
        yield digits[:width]
        digits = digits[width:]


def _duration(content: str, form: str) -> Duration | None:
    """Amazon's 1'21", or numbers in the order of `form`, which is such as `hms` or `m:s`."""
    if found := re.fullmatch(r"""(\d{1,4})'(\d{1,2})\"""", content):
        content, form = f"{found[1]}:{found[2]}", "ms"
    units, numbers = list(dict.fromkeys(re.findall("[hms]", form))), content.split(":")
    if len(units) != len(numbers) or not re.fullmatch(r"\d{1,4}(?::\d{1,2})*", content):
        return None
    counts = dict(zip(units, map(int, numbers), strict=True))
    return Duration(*(counts.get(unit, 0) for unit in "hms"))
