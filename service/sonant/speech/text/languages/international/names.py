"""Abbreviations, addresses, phone numbers and codes."""

import re

from sonant.speech.text.languages.international.joining import drop_stop, join
from sonant.speech.text.languages.international.numerals import digits, is_noun, number
from sonant.speech.text.languages.international.wording import Wording, wording
from sonant.speech.text.normalizing.addresses import ADDRESS_MARKS, address_parts
from sonant.speech.text.normalizing.rules import Match, rule
from sonant.speech.text.tokenizing.tokens import Place, Token

# In any of the languages, so that finding a sentence's end need not load CLDR.
_SHORT_DATE = r"""(?:en|jan|gen|f[eé][bv]|mar|a[bpv]r|ma[giy]|ju[nil]|giu|lug|ago|se[pt]|o[cut]t
    |nov|d[ieé][cz]|lun|mi[eé]|mer|jue|jeu|gio|vie|ven|s[aá][bm]|d[io]m|se[gx]|ter|qu[ai])[a-z]?"""


def _lookup(entries: dict[str, str], token: Token) -> str | None:
    return entries.get(token.lower) or (entries.get(f"{token.lower}.") if token.trail[:1] == "." else None)


def may_run_on(last: Token, following: Token, words: Wording) -> bool:
    """Whether the full stop between them may be an abbreviation's."""
    is_leading = (len(last.text) == 1 and last.text.isalpha()) or _lookup(words.titles, last)
    if is_leading or last.lower in ("av", "apr", "ap", "ई"):
        return True
    if _lookup(words.before_numbers, last):
        return not following.text.istitle()
    is_short = _lookup(words.abbreviations, last) or last.text in words.units or last.lower == "rs"
    is_short = is_short or last.text in words.measures
    return (
        bool(is_short or re.fullmatch(_SHORT_DATE, last.lower, re.VERBOSE)) and not following.text.istitle()
    )


@rule(r"\D{1,9}")
def abbreviation(found: Match, at: Place) -> str | None:
    words, pair = wording(at.tag), f"{at[0].lower}_{at[1].lower}"
    if at[0].trail == "." and (said := words.abbreviations.get(pair) or words.titles.get(pair)):
        join(at, 1)
        drop_stop(at, may_end=not pair.endswith(("_ej", "_ex")))
        return said
    is_numbered = re.match(r"[\d+(]|[IVX]+$", at[1].text) and at[0].trail in ("", ".", ":", ".:")
    is_initial = len(found[0]) == 1 and "(" in at[1].lead  # Smith, S. (1968)
    said = _lookup(words.before_numbers, at[0]) if is_numbered and not is_initial else None
    is_title = at[0].text != "m" and (at[1].text or len(found[0]) > 1)
    if said := said or (_lookup(words.titles, at[0]) if is_title else None):
        drop_stop(at, may_end=False)
    elif said := _lookup(words.abbreviations, at[0]):
        drop_stop(at)
    return said


@rule(r"(?:[\u0900-\u0963]{1,4}\.)+[\u0900-\u0963]{1,4}")
def initials(found: Match, at: Place) -> str:
    """एम.ए."""
    drop_stop(at)
    return found[0].replace(".", " ")


@rule(r"\d{5,6}(?<!000)")
def postcode(found: Match, at: Place) -> str | None:
    """Before a town, or in Hindi at the end of an address. French says it as a number."""
    words = wording(at.tag)
    if words.locale == "hi":
        is_placed = len(found[0]) == 6 and not at.after and any(at[-n].trail == "," for n in range(1, 5))
    else:
        is_placed = len(found[0]) == 5 and at[-1].trail in (",", "–") and at.after.istitle()
    return digits(found[0], words) if is_placed and words.locale != "fr" else None


@rule(r".*[.:/@].*")
def address(found: Match, at: Place) -> str | None:
    words, parts = wording(at.tag), address_parts(found[0])
    return (
        parts
        and " ".join(
            number(part, words) if part.isdecimal() else words.sign(ADDRESS_MARKS.get(part, "")) or part
            for part in parts
        )
    ) or None


@rule(r"\+?\d[\d.)-]*")
def phone(found: Match, at: Place) -> str | None:
    """French says its pairs as numbers. The others go digit by digit."""
    words, count = wording(at.tag), 0
    while count < 6 and at[count].trail in ("", ")") and re.fullmatch(r"\d[\d-]+|\d", at[count + 1].text):
        count += 1
    written = " ".join(at[step].text for step in range(count + 1))
    groups = re.findall(r"\d+", written)
    lengths = [len(group) for group in groups]
    is_cued = any(at[-step].lower in words.codes for step in (1, 2, 3)) and not (
        words.plural
        and is_noun(at.moved(count).after, words)
        and re.search(f"(?:{words.plural})$", at.moved(count).after)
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
    join(at, count)
    at[0].lead = at[0].lead.replace("(", "")
    in_pairs = words.locale == "fr" and len(groups) > 2
    said = ((number if in_pairs and len(group) < 4 else digits)(group, words) for group in groups)
    return f"{words.sign('plus') if written[0] == '+' else ''} {', '.join(said)}"
