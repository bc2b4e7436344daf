"""SSML's `say-as`: its content, written so that the phonemizer reads it as that kind."""

import html
import re
from collections.abc import Iterator

from sonant.speech.dialogue.ssml_values import Attributes, pause, required

_ENGLISH_NAMES = {"A": "[A](/ˈA/)", "-": "dash", ".": "dot", "_": "underscore", "/": "slash", "#": "hash"}
_MONTHS = "January February March April May June July August September October November December"
_ENGLISH_UNITS = {"h": "hour", "m": "minute", "s": "second"}
_FIRST_YEAR_OF_THE_1900S = 69  # as in POSIX, a year of two digits is from 1969 to 2068


def say_as(content: str, attributes: Attributes, language: str) -> str:
    """The phonemizer knows the kinds that are not named here, such as money, by their form."""
    kind = required("say-as", "interpret-as", attributes).strip().lower()
    form, is_english = attributes.get("format", "").strip().lower(), language.startswith("en")
    if kind == "number" and form in ("ordinal", "digits", "telephone"):
        kind = form
    match kind:
        case "characters" | "spell-out" | "verbatim" | "letters" | "alphanumeric":
            return _spelled(html.unescape(content).upper(), language)
        case "digits" | "number_digit" | "telephone":
            return _digits(content, is_english, is_telephone=kind == "telephone")
        case "cardinal" | "number" if is_english and re.fullmatch(r"\d{4,15}", content):
            return f"{int(content):,}"  # or it would be a year, or a code
        case "ordinal" if re.fullmatch(r"\d{1,15}|\d{1,3}(?:[,. ]\d{3}){1,4}", content):
            return _ordinal(int(re.sub(r"\D", "", content)), language)
        case "fraction" | "unit":  # 3+1/2 is three and a half
            return re.sub(r"(?<=\d)\+(\d{1,9}/\d{1,9}) ?", r" \1 ", content).strip()
        case "date":
            return _date(content, form, language) or content
        case "time" | "duration" if is_english:
            return _duration(content, form if kind == "duration" else "") or content
        case "expletive" | "bleep":
            return pause({})
    return content


def _spelled(content: str, language: str) -> str:
    """Letters joined by hyphens are read by their names."""
    runs = ["-".join(run) for run in re.findall(r"[^\W_]+|\S", content)]
    return " ".join(_ENGLISH_NAMES.get(run, run) if language.startswith("en") else run for run in runs)


def _digits(content: str, is_english: bool, *, is_telephone: bool) -> str:
    if is_english and is_telephone:
        content = re.sub(r"(?i)(?<=\d) ?(?:x|ext\.?) ?(?=\d)", ", extension ", content)
    elif is_english:
        content = re.sub(r"(?<=\d)\.(?=\d)", " point ", content)
    groups = re.sub(r"(?<=\d)\W+(?=\d)", ", ", content.replace("(", " "))
    return re.sub(r"(?<=\d)(?=\d)", " ", groups).strip()


def _ordinal(number: int, language: str) -> str:
    if language.startswith("fr"):
        return f"{number}{'er' if number == 1 else 'e'}"
    if not language.startswith("en"):
        return f"{number}º"
    ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if 11 <= number % 100 <= 13 else number % 10, "th")
    return f"{number}{ending}"


def _date(content: str, form: str, language: str) -> str | None:
    fields = _date_fields(content, form)
    year, month, day = (fields.get(name) for name in "ymd")
    if not (1 <= int(month or 1) <= 12 and 1 <= int(day or 1) <= 31):
        return None
    if year and len(year) <= 2:
        year = f"{19 if int(year) >= _FIRST_YEAR_OF_THE_1900S else 20}{year:0>2}"
    if year and month and day:
        return f"{year}-{month:0>2}-{day:0>2}"  # ISO 8601, which no language misreads
    if not language.startswith("en"):
        return "/".join(filter(None, (day, month, year)))
    words = (month and _MONTHS.split()[int(month) - 1], day and _ordinal(int(day), language), year)
    return " ".join(filter(None, words))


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
    return {name: number for name, number in zip(order, numbers, strict=True) if number.isdecimal()}


def _unpacked(digits: str, order: list[str]) -> Iterator[str]:
    for name in order:
        width = 4 if name == "y" else 2
        yield digits[:width]
        digits = digits[width:]


def _duration(content: str, form: str) -> str | None:
    """Amazon's 1'21", or numbers in the order of `form`, which is such as `hms` or `m:s`."""
    if found := re.fullmatch(r"""(\d{1,4})'(\d{1,2})\"""", html.unescape(content)):
        content, form = f"{found[1]}:{found[2]}", "ms"
    units, numbers = list(dict.fromkeys(re.findall("[hms]", form))), content.split(":")
    if len(units) != len(numbers) or not re.fullmatch(r"\d{1,4}(?::\d{1,2})*", content):
        return None
    counts = zip(map(int, numbers), units, strict=True)
    return " ".join(f"{count} {_ENGLISH_UNITS[unit]}{'s' * (count != 1)}" for count, unit in counts if count)
