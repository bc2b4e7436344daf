"""What the attributes of SSML's elements mean."""

import re
import unicodedata
from collections.abc import Mapping

from sonant.errors import InvalidInput
from sonant.speech.text.parsing.marks import checked_pause
from sonant.speech.text.pronouncing.alphabet import ALPHABET, checked_phonemes
from sonant.speech.text.sentence import Pause

Attributes = Mapping[str, str]

_BREAK_SECONDS = {"none": 0, "x-weak": 0.05, "weak": 0.15, "medium": 0.35, "strong": 0.6, "x-strong": 1.0}
_RATES = {"x-slow": 0.6, "slow": 0.8, "medium": 1.0, "default": 1.0, "fast": 1.25, "x-fast": 1.6}
_NUMBER = r"(\d{0,9}\.?\d{1,9})"
_SLOWEST_RATE = 0.2
_MAX_PHONEMES = 2000


def pause(attributes: Attributes) -> Pause:
    time = attributes.get("time", "").strip().lower()
    strength = attributes.get("strength", "medium").strip().lower()
    if length := re.fullmatch(_NUMBER + r" ?(m?s)?", time):  # Azure's is in milliseconds if it does not say
        return checked_pause(float(length[1]) / (1 if length[2] == "s" else 1000), f"of {time}")
    if time or strength not in _BREAK_SECONDS:
        raise _unusable("break", time or strength, f"a time such as 500ms, or {', '.join(_BREAK_SECONDS)}")
    return Pause(_BREAK_SECONDS[strength])


def speed(rate: str, usual: float, current: float) -> float:
    """A rate is a factor on the request's `usual` speed. Only a change, such as +20%, is one on `current`."""
    rate = rate.strip().lower()
    if rate in _RATES:
        return usual * _RATES[rate]
    if not (found := re.fullmatch(rf"([+-]?){_NUMBER}%|{_NUMBER}", rate)):
        raise _unusable("prosody", rate, f"a rate such as 120%, or {', '.join(_RATES)}")
    factor = float(found[3]) if found[3] else float(found[1] + found[2]) / 100
    # Azure leaves out the plus sign, as in its usual 0%. Amazon's slowest rate is 20%.
    is_change = found[1] or (found[2] and factor < _SLOWEST_RATE) or not factor
    return current * (1 + factor) if is_change else usual * factor


def phonemes(attributes: Attributes, word: str) -> str:
    if attributes.get("alphabet", "ipa").lower() != "ipa":
        raise _unusable("phoneme", attributes["alphabet"], 'alphabet="ipa"')
    written = required("phoneme", "ph", attributes).strip("/[] ")
    if len(written) > _MAX_PHONEMES:
        raise _unusable("phoneme", written, f"at most {_MAX_PHONEMES} symbols")
    return checked_phonemes("".join(filter(_can_be_said, written)), word)


def _can_be_said(symbol: str) -> bool:
    """A narrow transcription has diacritics that Kokoro lacks, and brackets around optional sounds."""
    return symbol not in "()" and (symbol in ALPHABET or not unicodedata.combining(symbol))


def required(element: str, name: str, attributes: Attributes) -> str:
    if name not in attributes:
        raise InvalidInput(f"SSML's <{element}> needs the attribute {name}.")
    return attributes[name]


def _unusable(element: str, value: str, wanted: str) -> InvalidInput:
    return InvalidInput(f"SSML's <{element}> cannot take {value[:40]!r}. Give it {wanted}.")
