"""The marks `[pause:1s]`, `[voice:NAME]` and `[speed:1.2]`.

Language models write stage directions in the same form, such as "[Voice: calm]", so brackets that hold no
valid mark are prose. Only a mark in exactly the form above, with a mistyped voice or a number out of range,
is an error.
"""

import re
from dataclasses import replace

from sonant import limits
from sonant.errors import InvalidInput
from sonant.speech.text.sentence import Pause
from sonant.speech.text.spans import Casting, Voice

_DURATION = r"\s{0,9}(?P<time>\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})\s{0,9}(?P<unit>ms|s|secs?|seconds?)?\s{0,9}"
_MARK = rf"""(?ix) \[pause\s?[:=]{_DURATION}\]
    | \[[ ]?(?: voice[ ]?:(?P<name>[^\[\]\n]{{1,4096}}+)
              | speed[ ]?:[ ]{{0,9}}(?P<factor>\d{{0,20}}[.,]?\d{{1,20}})[ ]?[x×]?[ ]{{0,9}} )\]
      (?:[ ]?(?:\#{{1,6}}|[*>])(?=[ ]))?  # a heading, item or quotation may start after it"""
_EXACT = r"\[[a-z]++:[^\s\]]++\]"


class MarkReader:
    """Reads one text's marks in order. Without a cast, those of voice and speed are prose."""

    def __init__(self, cast: Casting | None, voice: Voice | None) -> None:
        self._cast, self._voice = cast, voice

    def read(self, text: str, start: int, end: int) -> tuple[int, Pause | Voice] | None:
        """The end and the meaning of the mark that starts here, if one does."""
        if not (mark := re.compile(_MARK).match(text, start, end)):
            return None
        is_exact = bool(re.match(_EXACT, mark[0]))
        span = _pause(mark, is_exact) if mark["time"] else self._next_voice(mark, is_exact)
        return (mark.end(), span) if span else None

    def _next_voice(self, mark: re.Match[str], is_exact: bool) -> Voice | None:
        if not self._cast:
            return None
        voice = self._voice or self._cast.narrator
        if mark["name"]:
            name = mark["name"].strip()
            if not (self._cast.has(name) or (is_exact and self._cast.resembles(name))):
                return None
            voice = self._cast.with_name(voice, name)
        elif limits.MIN_SPEED <= (factor := float(mark["factor"].replace(",", "."))) <= limits.MAX_SPEED:
            voice = voice.with_speed(self._cast.narrator.speed * factor)
        elif is_exact:
            raise InvalidInput(
                f"[speed:{mark['factor']}] needs a number from {limits.MIN_SPEED} to {limits.MAX_SPEED:g}, "
                "as in [speed:1.2]."
            )
        else:
            return None
        self._voice = replace(voice, end=mark.end())
        return self._voice


def break_tag(written: str, time: str) -> Pause:
    """`<break time="1s"/>`, which many clients send without the rest of SSML."""
    if not (duration := re.fullmatch(_DURATION, time, re.IGNORECASE)):
        raise InvalidInput(f'Cannot read the pause {written}. Give it a time such as "0.5s" or "500ms".')
    return checked_pause(_seconds(duration), written)


def checked_pause(seconds: float, written: str) -> Pause:
    if seconds > limits.MAX_PAUSE_SECONDS:
        raise InvalidInput(
            f"The pause {written} is too long. A pause lasts at most {limits.MAX_PAUSE_SECONDS} s."
        )
    return Pause(seconds)


def _pause(mark: re.Match[str], is_exact: bool) -> Pause | None:
    seconds = _seconds(mark)
    return checked_pause(seconds, mark[0]) if is_exact or seconds <= limits.MAX_PAUSE_SECONDS else None


def _seconds(duration: re.Match[str]) -> float:
    return float(duration["time"]) / (1000 if (duration["unit"] or "").lower() == "ms" else 1)
