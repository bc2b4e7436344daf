"""What the attributes of SSML's elements mean, as text for the phonemizer or as numbers."""

import html
import re
from collections.abc import Mapping

from sonant.errors import InvalidInput

Attributes = Mapping[str, str]

_BREAK_SECONDS = {"none": 0, "x-weak": 0.05, "weak": 0.15, "medium": 0.35, "strong": 0.6, "x-strong": 1.0}
_RATES = {"x-slow": 0.6, "slow": 0.8, "medium": 1.0, "default": 1.0, "fast": 1.25, "x-fast": 1.6}
_ENGLISH_NAMES = {"A": "[A](/ˈA/)", "-": "dash", ".": "dot", "_": "underscore", "/": "slash", "#": "hash"}
_NUMBER = r"(\d{0,9}\.?\d{1,9})"


def pause(attributes: Attributes) -> str:
    time, strength = attributes.get("time", "").strip().lower(), attributes.get("strength", "medium")
    if length := re.fullmatch(_NUMBER + r" ?(m?s)", time):
        seconds = float(length[1]) / (1000 if length[2] == "ms" else 1)
    elif time or strength not in _BREAK_SECONDS:
        raise _unusable("break", time or strength, f"a time such as 500ms, or {', '.join(_BREAK_SECONDS)}")
    else:
        seconds = _BREAK_SECONDS[strength]
    return f" [pause:{seconds:.3f}s] " if seconds else " "


def rate(value: str) -> float:
    """The factor on the speed around it."""
    value = value.strip().lower()
    if value in _RATES:
        return _RATES[value]
    if not (found := re.fullmatch(rf"([+-]?){_NUMBER}%|{_NUMBER}", value)):
        raise _unusable("prosody", value, f"a rate such as 120%, or {', '.join(_RATES)}")
    if found[3]:
        return float(found[3])
    return float(found[1] + found[2]) / 100 + bool(found[1])


def alias(content: str, attributes: Attributes, language: str) -> str:
    return " ".join(_required("sub", "alias", attributes).split())


def pronounced(content: str, attributes: Attributes, language: str) -> str:
    if attributes.get("alphabet", "ipa").lower() != "ipa":
        raise _unusable("phoneme", attributes["alphabet"], 'alphabet="ipa"')
    word = re.sub(r"[\[\]]", "", content) or "word"
    return f"[{word}](/{_required('phoneme', 'ph', attributes).strip('/[] ')}/)"


def say_as(content: str, attributes: Attributes, language: str) -> str:
    """The phonemizer knows the kinds that are not named here, such as times and money, by their form."""
    kind = _required("say-as", "interpret-as", attributes).lower()
    match kind:
        case "characters" | "spell-out" | "verbatim" | "letters":
            return _spelled(html.unescape(content).upper(), language)
        case "digits" | "telephone":
            groups = re.sub(r"(?<=\d)\W+(?=\d)", ", ", content.replace("(", ""))
            return re.sub(r"(?<=\d)(?=\d)", " ", groups)
        case "cardinal" | "number" if language.startswith("en") and re.fullmatch(r"\d{4,15}", content):
            return f"{int(content):,}"  # or it would be a year, or a code
        case "ordinal" if re.fullmatch(r"\d{1,15}", content):
            return _ordinal(int(content), language)
        case "date":
            return _date(content, attributes.get("format", "").lower())
        case "expletive" | "bleep":
            return pause({})
    return content


def _spelled(content: str, language: str) -> str:
    """Letters joined by hyphens are read by their names."""
    runs = ["-".join(run) for run in re.findall(r"[^\W_]+|\S", content)]
    return " ".join(_ENGLISH_NAMES.get(run, run) if language.startswith("en") else run for run in runs)


def _ordinal(number: int, language: str) -> str:
    if language.startswith("fr"):
        return f"{number}{'er' if number == 1 else 'e'}"
    if not language.startswith("en"):
        return f"{number}º"
    ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if 11 <= number % 100 <= 13 else number % 10, "th")
    return f"{number}{ending}"


def _date(content: str, order: str) -> str:
    """As ISO 8601 writes it, which no language misreads."""
    order, numbers = "".join(dict.fromkeys(re.findall("[ymd]", order))), re.findall(r"\d+", content)
    if len(order) != 3 or len(numbers) != 3:
        return content
    fields = dict(zip(order, numbers, strict=True))
    year = fields["y"] if len(fields["y"]) > 2 else f"20{fields['y']:0>2}"
    return f"{year}-{fields['m']:0>2}-{fields['d']:0>2}"


def _required(element: str, name: str, attributes: Attributes) -> str:
    if name not in attributes:
        raise InvalidInput(f"SSML's <{element}> needs the attribute {name}.")
    return attributes[name]


def _unusable(element: str, value: str, wanted: str) -> InvalidInput:
    return InvalidInput(f"SSML's <{element}> cannot take {value[:40]!r}. Give it {wanted}.")
