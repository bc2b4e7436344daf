"""Postcodes, web and mail addresses, phone numbers and other codes."""

import re

from sonant.speech.text.languages.cldr.grammar import Grammar, rule
from sonant.speech.text.languages.cldr.numerals import digits, is_noun, number
from sonant.speech.text.normalizing.addresses import ADDRESS_MARKS, address_parts
from sonant.speech.text.normalizing.rules import Expansion, Match, Place, Said


@rule(r"\d{5,6}(?<!000)")
def postcode(found: Match, at: Place, language: Grammar) -> str | None:
    return digits(found[0], language) if language.is_postcode(found[0], at) else None


@rule(r".*[.:/@].*")
def address(found: Match, at: Place, language: Grammar) -> str | None:
    return " ".join(
        number(part, language) if part.isdecimal() else language.word_for(ADDRESS_MARKS.get(part, "")) or part
        for part in address_parts(found[0]) or ()
    )


@rule(r"\+?\d[\d.)-]*")
def phone(found: Match, at: Place, language: Grammar) -> Said:
    count = 0
    while count < 6 and at[count].trail in ("", ")") and re.fullmatch(r"\d[\d-]+|\d", at[count + 1].text):
        count += 1
    written = at.near(0, count + 1)
    groups = re.findall(r"\d+", written)
    lengths = [len(group) for group in groups]
    is_cued = any(at[-step].lower in language.codes for step in (1, 2, 3)) and not (
        language.plural
        and is_noun(at.moved(count).after, language)
        and re.search(f"(?:{language.plural})$", at.moved(count).after)
        and sum(lengths) < 6
    )
    is_dialled = written[0] in "+0" or ("(" in at[0].lead and at[0].trail == ")") or written.count("-") > 1
    is_local = bool(
        re.fullmatch(r"(?:\d\d )?(?!(?:19|20)\d\d-(?:19|20))\d{3,5}-\d{3}[1-9]|[6-9]\d{9}(?<!0000)", written)
        or re.fullmatch(r"[6-9]\d{2,4}(?: \d\d){2,3}", written)
    )
    is_code = is_cued and sum(lengths) >= 3 and not written.endswith("000")
    if not (is_code or is_local or (is_dialled and sum(lengths) >= 8)):
        return None
    plus = language.word_for("plus") if written[0] == "+" else ""
    return Expansion(f"{plus} {language.say_phone(groups)}", joined=count, lead="(")
