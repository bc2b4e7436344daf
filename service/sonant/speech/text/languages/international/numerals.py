"""Numbers in words, by CLDR's rules, and the gender of what they count."""

import re
import unicodedata
from decimal import Decimal
from functools import cache

from unicode_rbnf import RbnfEngine

from sonant.speech.text.languages.international.wording import Gender, Wording

NUMBER = r"\d+(?:[.,']\d+)*"
MAX_DIGITS = 15  # more are said one by one
MAX_RANK = 9999  # the rule sets go wrong past this


@cache
def _engine(language: str) -> RbnfEngine:
    return RbnfEngine.for_language(language)


def _spelled(n: int, words: Wording, *rule_sets: str) -> str:
    """By the first of the rule sets that the language has."""
    engine = _engine(words.locale[:2])
    name = next(name for rules in rule_sets if (name := f"spellout-{rules}") in engine.rulesets)
    return _repaired(engine.format_number(n, ruleset_names=[name]).text, words)


def _repaired(text: str, words: Wording) -> str:
    for pattern, replacement in words.repairs.items():
        text = re.sub(pattern, replacement, text)
    return text


def cardinal(n: int, words: Wording, gender: Gender | None = None) -> str:
    """With no gender, as in counting."""
    said = _spelled(n, words, f"cardinal-{gender}", "numbering")
    # CLDR's Spanish has "doscientos mil personas".
    return (
        re.sub(r"ientos(?= (?:\w+ ){0,3}mil\b)", "ientas", said)
        if gender == "feminine" and n < 10**6
        else said
    )


def ordinal(n: int, words: Wording, form: str = "masculine") -> str:
    if form == "oblique":
        return re.sub("ा$", "े", re.sub("ाँ$", "ें", ordinal(n, words)))
    said = _spelled(n, words, f"ordinal-{form}", f"ordinal-{form.partition('-')[0]}")
    return said + "s" if form.endswith("plural") and words.locale == "pt" else said


def digits(text: str, words: Wording) -> str:
    return " ".join(cardinal(int(digit), words) for digit in text if digit.isdecimal())


def parse(written: str, words: Wording) -> tuple[str, str, str] | None:
    """The whole part, the decimal mark and the decimals. None for a version or a list."""
    found = re.fullmatch(
        r"([1-9]\d{0,2}(?P<group>[.,'])(?:\d{2,3}(?P=group))*\d{3})(?:(?!(?P=group))([.,])(\d+))?", written
    )
    is_decimal = found and found["group"] == words.decimal_mark == "," and written.count(",") == 1
    is_decimal = is_decimal and not written.endswith(",000")
    if found and not (is_decimal and not found[3]) and (found["group"] != "." or words.locale != "hi"):
        return re.sub(r"\D", "", found[1]), found[3] or "", found[4] or ""
    found = re.fullmatch(r"(\d+)(?:([.,])(\d+))?", written)
    return found and (found[1], found[2] or "", found[3] or "")


def value(written: str, words: Wording) -> Decimal:
    whole, _, decimals = parse(written, words) or ("2", "", "")
    return Decimal(f"{whole[:MAX_DIGITS]}.{decimals[:6]}")


def number(written: str, words: Wording, gender: Gender | None = None) -> str:
    """Anything that matches NUMBER."""
    if not (parts := parse(written, words)):
        joint = f" {words.sign('dot')} " if "." in written else ", "
        return joint.join(number(part, words) for part in re.split(r"\D", written))
    whole, mark, decimals = parts
    if len(whole) > MAX_DIGITS or (whole[0] == "0" and len(whole) > 1):
        head = digits(whole, words)
    else:
        head = cardinal(int(whole), words, None if mark else gender)
    if not mark:
        return head
    rest = decimals.lstrip("0") if len(decimals) <= words.max_decimals_as_number else ""
    tail = f"{digits(decimals.removesuffix(rest), words)} {cardinal(int(rest), words) if rest else ''}"
    return f"{head} {words.sign('comma' if mark == ',' else 'point')} {tail}"


def slashed(fraction: str) -> str:
    """½ as 1/2."""
    return unicodedata.normalize("NFKC", fraction).replace("⁄", "/")


def fraction(top: int, bottom: int, words: Wording) -> str:
    forms = words.parts.get(str(bottom))
    if not forms and (bottom < 2 or (bottom > 30 and bottom not in (*range(40, 101, 10), 1000)) or top > 99):
        return f"{cardinal(top, words)} {words.sign('over')} {cardinal(bottom, words)}"
    if not forms and "*" in words.parts and (10 < bottom < 100 or words.locale == "hi"):
        forms = _repaired(words.parts["*"].format(cardinal=cardinal(bottom, words)), words)
    name = forms.split(",")[top > 1] if forms else ordinal(bottom, words, "masculine" + "-plural" * (top > 1))
    return f"{cardinal(top, words, 'masculine')} {name}"


def gender_of(noun: str, words: Wording) -> Gender:
    noun = re.split("[ -]", noun.lower())[0]
    is_feminine = re.fullmatch(words.feminine, noun, re.VERBOSE)
    return "feminine" if is_feminine and not re.fullmatch(words.masculine, noun, re.VERBOSE) else "masculine"


def is_noun(word: str, words: Wording) -> bool:
    """Or an adjective before one: any word that is not a function word."""
    return bool(re.fullmatch(r"[^\W\d][^\d']+", word)) and word.lower() not in words.function_words
