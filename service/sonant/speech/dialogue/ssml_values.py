"""What the attributes of SSML's elements mean, as text for the phonemizer or as numbers."""

import re
import unicodedata
from collections.abc import Mapping

from sonant.errors import InvalidInput
from sonant.speech.text.pronouncing.alphabet import ALPHABET

Attributes = Mapping[str, str]

_BREAK_SECONDS = {"none": 0, "x-weak": 0.05, "weak": 0.15, "medium": 0.35, "strong": 0.6, "x-strong": 1.0}
_RATES = {"x-slow": 0.6, "slow": 0.8, "medium": 1.0, "default": 1.0, "fast": 1.25, "x-fast": 1.6}
_NUMBER = r"(\d{0,9}\.?\d{1,9})"


def pause(attributes: Attributes) -> str:
    time = attributes.get("time", "").strip().lower()
    strength = attributes.get("strength", "medium").strip().lower()
    if length := re.fullmatch(_NUMBER + r" ?(m?s)?", time):  # Azure's is in milliseconds if it does not say
        seconds = float(length[1]) / (1 if length[2] == "s" else 1000)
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
    return " ".join(required("sub", "alias", attributes).split())


def pronounced(content: str, attributes: Attributes, language: str) -> str:
    if attributes.get("alphabet", "ipa").lower() != "ipa":
        raise _unusable("phoneme", attributes["alphabet"], 'alphabet="ipa"')
    word = re.sub(r"[\[\]]", "", content) or "word"
    sounds = "".join(filter(_can_be_said, required("phoneme", "ph", attributes).strip("/[] ")))
    return f"[{word}](/{sounds}/)"


def _can_be_said(symbol: str) -> bool:
    """A narrow transcription has diacritics that Kokoro lacks, and brackets around optional sounds."""
    return symbol not in "()" and (symbol in ALPHABET or not unicodedata.combining(symbol))


def required(element: str, name: str, attributes: Attributes) -> str:
    if name not in attributes:
        raise InvalidInput(f"SSML's <{element}> needs the attribute {name}.")
    return attributes[name]


def _unusable(element: str, value: str, wanted: str) -> InvalidInput:
    return InvalidInput(f"SSML's <{element}> cannot take {value[:40]!r}. Give it {wanted}.")
