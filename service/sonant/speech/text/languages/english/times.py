"""Times of day."""

import re

from sonant.speech.text.languages.english.context import take_stop
from sonant.speech.text.languages.english.numerals import cardinal, digits, pair, spell
from sonant.speech.text.normalizing.rules import Match, rule
from sonant.speech.text.tokenizing.tokens import Place

_HALF = r"(?i:[ap]\.?m)"
_TIME = rf"([01]?\d|2[0-4])(?:[:.]([0-5]\d))?(?:({_HALF})\.?)?"
_CLOCK = re.compile(rf"(?:.*[-–])?{_TIME}")


def clock_words(hour: str, minute: str | None, half: str | None = None, *, bare: bool = False) -> str:
    """`bare` is for a time that a later word completes, as in 7:00 pm."""
    words = cardinal(int(hour))
    if minute and int(minute):
        words += f" {pair(int(minute))}"
    elif minute and not (half or bare):
        words = (
            "midnight" if int(hour) in (0, 24) else words + (" o'clock" if int(hour) <= 12 else " hundred")
        )
    return f"{words} {spell(half)}" if half else words


@rule(rf"{_TIME}(?:[-–]{_TIME})?")
def clock(found: Match, at: Place) -> str | None:
    completed = bool(re.fullmatch(rf"{_HALF}(?:\.?[-–].*)?|o'clock|noon", at.after))
    is_british = at.british and "." in found[0] and at.before == "at" and not at.after.endswith(("s", "%"))
    if not (found[3] or found[6] or completed or is_british or ":" in found[0]):
        return None
    if at[0].text[-1] in "mM" and "." in at[0].text[-2:]:
        take_stop(at, ends_before_names=not at[1].text.endswith("day"))
    if not found[4]:
        return clock_words(found[1], found[2], found[3], bare=completed)
    first = clock_words(found[1], found[2], found[3], bare=completed or bool(found[6]))
    joint = "and" if at.before.lower() == "between" else "to"
    return f"{first} {joint} {clock_words(found[4], found[5], found[6], bare=completed)}"


@rule(rf"({_HALF})(?:\.?[-–]{_TIME})?")
def half_of_day(found: Match, at: Place) -> str | None:
    follows_time = _CLOCK.fullmatch(at.before) or re.fullmatch(r"[\d:]{7,8}", at.before)
    is_marked = "." in found[1] or (found[1].isupper() and at.before.islower())
    if at.after == "I" and found[0] == "am":
        return None
    if not (follows_time or is_marked or at.before.lower() in _HOUR_WORDS):
        return None
    if "." in found[1]:
        take_stop(at, ends_before_names=not at[1].text.endswith(("day", "ern", "Pacific", "Central")))
    return spell(found[1]) + (
        f" to {clock_words(found[2], found[3], found[4], bare=True)}" if found[2] else ""
    )


_HOUR_WORDS = {word for n in range(1, 60) for word in (cardinal(n), cardinal(n).replace(" ", "-"))} | {"oh"}


@rule(rf"(\d\d?):([0-5]\d):([0-5]\d)({_HALF})?")
def with_seconds(found: Match, at: Place) -> str:
    hours, minutes, seconds = (
        f"{cardinal(int(n))} {name}{'s' * (int(n) != 1)}"
        for n, name in zip(found.groups(), ("hour", "minute", "second"), strict=False)
    )
    is_clock = (
        found[4]
        or at.before.lower() in ("at", "until", "by")
        or at.after.isupper()
        or re.fullmatch(_HALF, at.after)
    )
    if not is_clock and int(found[1]) < 10:
        *head, last = [part for part in (hours, minutes, seconds) if not part.startswith("zero")] or [seconds]
        return f"{' '.join(head)} {'and' * bool(head)} {last}"
    rest = f"and {seconds}" if int(found[3]) else ""
    return f"{clock_words(found[1], found[2], bare=bool(found[4]))} {rest} {spell(found[4] or '')}"


@rule(r"(\d{1,3}):([0-5]\d)(?:[-–](\d\d?))?")
def verse(found: Match, at: Place) -> str | None:
    """What looks like a time and is not: a ratio, John 3:16-18, a lap of 45:30."""
    if any(at[step].lower.startswith(("ratio", "odds", "scale", "split")) for step in range(-3, 3)):
        return f"{cardinal(int(found[1]))} to {cardinal(int(found[2]))}"
    if int(found[1]) <= 24 and not (found[3] and at.before.istitle()):
        return None
    return f"{cardinal(int(found[1]))} {pair(int(found[2])) if int(found[2]) else 'hundred'}" + (
        f" to {cardinal(int(found[3]))}" if found[3] else ""
    )


@rule(r"(\d\d?):([0-5]\d)\.(\d{1,4})")
def lap(found: Match, _: Place) -> str:
    return f"{cardinal(int(found[1]))} {pair(int(found[2]))} point {digits(found[3])}"


@rule(r"(UTC|GMT)([-–+])(\d\d?)(?::?([03]0|45))?")
def zone(found: Match, _: Place) -> str:
    minutes = cardinal(int(found[4])) if int(found[4] or 0) else ""
    return f"{spell(found[1])} {'plus' if found[2] == '+' else 'minus'} {cardinal(int(found[3]))} {minutes}"
