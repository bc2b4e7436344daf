"""Numbers that name and do not count: phones, cards, postcodes and PINs are said digit by digit."""

import re

from sonant.speech.text.english.context import is_plural_noun, word_set
from sonant.speech.text.english.numerals import digits
from sonant.speech.text.english.rules import Match, rule
from sonant.speech.text.tokens import Place

_CALLING = word_set("call dial phone ph tel telephone fax text ring mobile cell")
_NAMING = word_set(
    "pin code zip postcode passcode otp ext extension id account card isbn ending serial tracking"
)
_GROUP = re.compile(r"\+?\d[\d-]*")
_PHONE = re.compile(
    r"\+\d[\d ()-]{7,}|(?:1 )?\(\d{2,5}\) [\d -]{6,}|0\d{1,4} [\d -]{6,}"
    r"|(?:1 )?\d{3} \d{3}[ -]\d{4}|\d{4}(?: \d{4}){3}"
)
_MAX_GROUPS = 6


def _grouped(text: str) -> str:
    groups = ["eight hundred" if group == "800" else digits(group) for group in re.findall(r"\d+", text)]
    return "plus " * text.startswith("+") + ", ".join(groups)


def _cue(at: Place, cues: frozenset[str]) -> bool:
    """Whether one of the words comes just before, as in "call us at" and "the code is"."""
    for step in range(1, 5):
        if at[-step].lower in cues:
            return True
        if at[-step].lower not in ("is", "was", "at", "on", "in", "us", "me", "number", "no"):
            return False
    return False


@rule(r"\+?\d+(?:[-.–)]{1,2}\d+|-?\(\d+\)-?\d+)+")
def joined(found: Match, at: Place) -> str | None:
    text, groups = found[0], re.findall(r"\d+", found[0])
    lengths = [len(group) for group in groups]
    is_round = all(group.endswith("0") for group in groups)
    is_local = lengths == [3, 4] and (("-" in text and not is_round) or _cue(at, _CALLING))
    is_long = len(groups) > 2 and sum(lengths) >= 8 and ("." not in text or lengths[-3:] == [3, 3, 4])
    is_zip = lengths == [5, 4] and "-" in text
    if not (
        is_local
        or is_long
        or is_zip
        or ("." not in text and sum(lengths) > 5 and _cue(at, _CALLING | _NAMING))
    ):
        return None
    if ")" in text:
        at[0].lead = at[0].lead.replace("(", "")
    return _grouped(text)


@rule(r"\+?\d[\d-]*")
def spaced(found: Match, at: Place) -> str | None:
    """The first group of a number written with spaces, which says the others too."""
    written, count = "", 0
    while count < _MAX_GROUPS and _GROUP.fullmatch(at[count].text):
        token = at[count]
        written += f" ({token.text})" if token.trail == ")" and "(" in token.lead else f" {token.text}"
        count += 1
        if token.trail.strip(")"):
            break
    is_cued = _cue(at, _CALLING) and sum(map(str.isdigit, written)) >= 7
    if count < 2 or not (is_cued or _PHONE.fullmatch(written.strip())):
        return None
    for step in range(count):
        at[step].spoken = _grouped(at[step].text)
        if step < count - 1:
            at[step].lead, at[step].trail = at[step].lead.replace("(", ""), ","
    return at[0].spoken


@rule(r"\+?\d{3,}")
def unbroken(found: Match, at: Place) -> str | None:
    text = found[0]
    is_zip = len(text) == 5 and bool(re.fullmatch("[A-Z]{2}", at.before)) and "," in at[-2].trail
    is_named = (_cue(at, _NAMING) and len(text) > 3 and not is_plural_noun(at.after)) or (
        _cue(at, _CALLING) and not is_plural_noun(at.after) and not text.endswith("00")
    )
    is_long = len(text) >= 10 and not text.endswith("0000")
    if text[0] != "+" and len(text) == 10 and (is_named or is_long):
        return _grouped(f"{text[:3]}-{text[3:6]}-{text[6:]}")
    return _grouped(text) if is_zip or is_named or is_long else None
