"""Roman numerals, told from the words and initials that look like them."""

from sonant.speech.text.characters import roman_value
from sonant.speech.text.english.context import is_name, word_set
from sonant.speech.text.english.numerals import cardinal, ordinal, spell, year
from sonant.speech.text.english.rules import Match, rule
from sonant.speech.text.tokens import Place

_NUMBERED = word_set(
    """war chapter part book volume vol act scene section article title phase stage type class level
    grade tier appendix annex canto psalm episode bowl table figure schedule division round apollo
    vatican olympiad series"""
)
_RULERS = word_set(
    """henry edward george william charles james richard john elizabeth mary anne louis philip philippe
    francis napoleon frederick wilhelm ferdinand leopold peter catherine alexander nicholas ivan paul
    pius leo benedict gregory clement innocent urban boniface ramses ramesses thutmose cleopatra
    ptolemy darius constantine otto felipe carlos alfonso gustav christian harald olaf robert david
    isabella victor emmanuel mehmed suleiman"""
)
_TITLES = word_set("king queen pope emperor empress tsar czar sultan pharaoh prince")
_NEVER_AFTER_PRONOUN = word_set("and of is has in to or ruled reigned died ended")
_OTHER_WORDS = word_set("CD DC MC MD MM CM CV DI LI MI MIX DIV CC CI CLI XL XXX MCC DCC")


@rule(r"(?=[IVXLCDM])(M{0,3}(?:CM|CD|D?C{0,3})(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3}))('s)?")
def numeral(found: Match, at: Place) -> str | None:
    written, ending, before = found[1], found[2] or "", at.before.lower()
    value = roman_value(written)
    is_titled = any(at[-step].lower in _TITLES for step in (2, 3)) and is_name(at.moved(-1)) and bool(before)
    is_ruler = is_titled or (before in _RULERS and at.before[:1].isupper())
    if written == "I":
        could_be_pronoun = at.after and at.after.lower() not in _NEVER_AFTER_PRONOUN and not ending
        is_heading = (
            at.before[:1].isupper() and before in _NUMBERED and (before != "war" or at[-2].lower == "world")
        )
        is_subject = is_ruler and not at.moved(-1).before and at.after == "was"
        is_sure = (
            is_heading
            or is_titled
            or is_subject
            or (not could_be_pronoun and before not in ("war", "book", "class"))
        )
        if not is_sure or at[0].trail.startswith(("…", "..", "—", "-")):
            return None
    if len(written) == 1 and (
        value > 10
        or (at[0].trail == "." and is_name(at.moved(1)) and not is_titled and before not in _NUMBERED)
    ):
        return None  # an initial
    if is_ruler and value < 30:
        return f"the {ordinal(value)}{ending}"
    if before in _NUMBERED and (written not in _OTHER_WORDS or written[0] == "X"):
        return cardinal(value) + ending
    if len(written) == 1 or written in _OTHER_WORDS or (value > 39 and len(written) < 4):
        return None
    if (
        written in ("II", "III", "IV")
        and before
        and is_name(at.moved(-1))
        and is_name(at.moved(-2))
        and at[-3].text
        and written != "II"
    ):
        return f"the {ordinal(value)}{ending}"
    if (
        written in ("IV", "XX")
        and not (before and is_name(at.moved(-1)))
        and at.tokens[1:]
        and not (at.index == 0 and at[0].trail)
    ):
        return spell(written) + ending
    return year(value) + ending


@rule(r"(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})")
def small_numeral(found: Match, at: Place) -> str | None:
    is_label = at[0].trail.startswith(")") and found[0] not in ("x", "v")
    is_numbered = len(found[0]) > 1 and at.before.lower() in _NUMBERED | {"page", "p"}
    return cardinal(roman_value(found[0])) if is_label or is_numbered or "ii" in found[0] else None
