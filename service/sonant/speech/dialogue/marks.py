"""`[voice:NAME]` and `[speed:1.2]`, which hold until the next of their kind."""

import re
from collections.abc import Iterator

from sonant import limits
from sonant.errors import InvalidInput
from sonant.speech.dialogue.cast import Cast, Role
from sonant.speech.dialogue.part import Origin, Part
from sonant.speech.text.parsing.regions import regions

_MARK = re.compile(r"\[ ?(voice|speed) ?: ?([^\[\]\n]{0,4096}+)\]", re.IGNORECASE)


def marked_parts(text: str, cast: Cast, role: Role) -> Iterator[Part]:
    """`role` speaks until the first mark. There is always a last part, even if it is empty."""
    start = 0
    for mark in _marks(text):
        yield Part(text[start : mark.start()], role, (Origin(0, start, mark.start()),))
        start, value = mark.end(), mark[2].strip()
        if mark[1].lower() == "voice":
            role = cast.with_voice(role, value)
        else:
            role = role.with_speed(cast.narrator.speed * _factor(value))
    yield Part(text[start:], role, (Origin(0, start, len(text)),))


def _marks(text: str) -> Iterator[re.Match[str]]:
    """But for those in code, or in what is not read at all."""
    if not _MARK.search(text):
        return
    start = 0
    for region in regions(text):
        yield from _MARK.finditer(text, start, region.start)
        start = region.start + len(region.shown)
    yield from _MARK.finditer(text, start)


def _factor(value: str) -> float:
    number = re.fullmatch(r"(\d*[.,]?\d+) ?[x×]?", value)
    if number and limits.MIN_SPEED <= (factor := float(number[1].replace(",", "."))) <= limits.MAX_SPEED:
        return factor
    raise InvalidInput(
        f"[speed:{value[:40]}] needs a number from {limits.MIN_SPEED} to {limits.MAX_SPEED:g}, "
        "as in [speed:1.2]."
    )
