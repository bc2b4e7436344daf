"""The words that number a book's divisions: "Chapter 12", "PART TWO", "IV."."""

import re
from dataclasses import dataclass

from sonant.speech.text.characters import roman_value

_ROMAN = r"(?=[IVXLC])C{0,3}(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})(?<=[IVXLC])"
_PARTS = "part|book|volume|vol\\.|act|parte|partie|libro|livre|livro|tome|tomo|भाग"
_CHAPTERS = "chapter|chap\\.|letter|stave|canto|scene|section|cap[íi]tulo|chapitre|capitolo|kapitel|अध्याय"
_SPELLED = """
    one two three four five six seven eight nine ten eleven twelve hundred
    first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth last
    (?:thir|four|fif|six|seven|eigh|nine)teen(?:th)? (?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ieth)
    premi(?:er|ère) prim(?:o|a|ero|era|eiro|eira) un[oe]? um
"""
_WORD = "|".join(_SPELLED.split())
_LABEL = re.compile(
    rf"""(?i:(?:(?P<part>{_PARTS})|{_CHAPTERS})\s
            (?:(?P<roman>{_ROMAN})|\d{{1,4}}
            |(?:the\s)?(?:{_WORD})(?:[-\s](?:and\s)?(?:{_WORD})){{0,3}})(?![\w'’]))
    | 第[\d〇零一二三四五六七八九十百千]{{1,8}}[章回話话節节部卷]
    # Alone, L and C are more often initials.
    | (?P<bare>(?:(?P<bare_roman>(?![LC]\.\s){_ROMAN})|\d{{1,3}}))
      (?=$|[.:)](?:$|\s(?![A-Z]\.))|\s?[—–]|\s-)""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Label:
    text: str
    rest: str  # the title that follows it
    is_part: bool  # and so holds chapters
    is_bare: bool  # only a number


def find_label(line: str) -> Label | None:
    found = _LABEL.match(line)
    if not found:
        return None
    return Label(found[0], line[found.end() :].lstrip(".:)—–- "), bool(found["part"]), bool(found["bare"]))


def with_digits(heading: str) -> str:
    """A heading's Roman numeral in digits, so that "I" is not said as a word or a letter."""
    found = _LABEL.match(heading)
    for group in ("roman", "bare_roman"):
        if found and found[group]:
            return f"{heading[: found.start(group)]}{roman_value(found[group])}{heading[found.end(group) :]}"
    return heading
