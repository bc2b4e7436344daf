"""Numbers in words, by CLDR's rules, and the gender of what they count."""

import re
import unicodedata
from decimal import Decimal

from sonant.speech.text.languages.cldr.grammar import Gender, Grammar, rewritten
from sonant.speech.text.normalizing.rules import Place

NUMBER = r"\d+(?:[.,']\d+)*"
MAX_DIGITS = 15  # more are said one by one


def digits(text: str, language: Grammar) -> str:
    return " ".join(language.cardinal(int(digit)) for digit in text if digit.isdecimal())


def parse(written: str, language: Grammar) -> tuple[str, str, str] | None:
    """The whole part, the decimal mark and the decimals. None for a version or a list."""
    found = re.fullmatch(
        r"([1-9]\d{0,2}(?P<group>[.,'])(?:\d{2,3}(?P=group))*\d{3})(?:(?!(?P=group))([.,])(\d+))?", written
    )
    is_decimal = found and found["group"] == language.decimal_mark == "," and written.count(",") == 1
    is_decimal = is_decimal and not written.endswith(",000")
    if found and not (is_decimal and not found[3]) and found["group"] in language.group_marks:
        return re.sub(r"\D", "", found[1]), found[3] or "", found[4] or ""
    found = re.fullmatch(r"(\d+)(?:([.,'])(\d+))?", written)
    return found and (found[1], (found[2] or "").replace("'", ","), found[3] or "")


def value(written: str, language: Grammar) -> Decimal:
    whole, _, decimals = parse(written, language) or ("2", "", "")
    return Decimal(f"{whole[:MAX_DIGITS]}.{decimals[:6]}")


def number(written: str, language: Grammar, gender: Gender | None = None) -> str:
    """The words for any text that matches NUMBER."""
    if not (parts := parse(written, language)):
        joint = f" {language.word_for('dot')} " if "." in written else ", "
        return joint.join(number(part, language) for part in re.split(r"\D", written))
    whole, mark, decimals = parts
    if len(whole) > MAX_DIGITS or (whole[0] == "0" and len(whole) > 1):
        head = digits(whole, language)
    else:
        head = language.cardinal(int(whole), None if mark else gender)
    if not mark:
        return head
    rest = decimals.lstrip("0") if len(decimals) <= language.max_decimals_as_number else ""
    tail = f"{digits(decimals.removesuffix(rest), language)} {language.cardinal(int(rest)) if rest else ''}"
    return f"{head} {language.word_for('comma' if mark == ',' else 'point')} {tail}"


def slashed(fraction: str) -> str:
    """Rewrite a fraction such as ½ with a slash."""
    return unicodedata.normalize("NFKC", fraction).replace("⁄", "/")


def proper_fraction(top: int, bottom: int, language: Grammar) -> str:
    forms = language.denominators.get(str(bottom))
    if not forms and (bottom < 2 or (bottom > 30 and bottom not in (*range(40, 101, 10), 1000)) or top > 99):
        return f"{language.cardinal(top)} {language.word_for('over')} {language.cardinal(bottom)}"
    if not forms and "*" in language.denominators and bottom in language.templated_denominators:
        forms = rewritten(
            language.denominators["*"].format(cardinal=language.cardinal(bottom)), language.repairs
        )
    name = (
        forms.split(",")[top > 1] if forms else language.ordinal(bottom, "masculine" + "-plural" * (top > 1))
    )
    return f"{language.cardinal(top, 'masculine')} {name}"


def gender_of(noun: str, language: Grammar) -> Gender:
    noun = re.split("[ /-]", noun.lower())[0]
    is_feminine = re.fullmatch(language.feminine, noun, re.VERBOSE)
    return (
        "feminine" if is_feminine and not re.fullmatch(language.masculine, noun, re.VERBOSE) else "masculine"
    )


def is_noun(word: str, language: Grammar) -> bool:
    """Any word that is not a function word counts as a noun, or as an adjective before one."""
    return bool(re.fullmatch(r"[^\W\d][^\d']+", word)) and word.lower() not in language.function_words


def is_plural_noun(word: str, language: Grammar) -> bool:
    return is_noun(word, language) and is_plural_form(word, language)


def is_plural_form(word: str, language: Grammar) -> bool:
    return bool(re.search(f"(?:{language.plural})$", word.lower()))


def is_labelled(at: Place, language: Grammar) -> bool:
    """Whether the word before makes the number a name, as in "capítulo 2" and "l'art. 2"."""
    words = at[-1].spoken.lower().replace("'", " ").split()
    return bool(at.before and words) and words[-1] in language.labels
