"""Plain text: hard-wrapped or a paragraph to a line, with headings that only their words and spacing show."""

import re
from collections.abc import Iterator

from sonant.book.labels import find_label
from sonant.book.reading.draft import (
    Draft,
    DraftBlock,
    clean,
    ends_sentence,
    has_words,
    without_printed_marks,
)

MAX_WRAP_COLUMNS = 100
MAX_HEADING_CHARACTERS = 100
PART, CHAPTER, MINOR, SUBTITLE = 1, 2, 3, 4

_SECTION = re.compile(
    r"(?:prologue|epilogue|preface|foreword|afterword|introduction|conclusion|appendix(?: \w{1,4})?|index"
    r"|acknowledge?ments|pr[óo]logo|ep[íi]logo|préface|épilogue)(?:\.?$|: | ?[—–])",
    re.IGNORECASE,
)
_PAGE_NUMBER = re.compile(r"(?:page \d{1,4}(?: of \d{1,4})?|[-–—] ?\d{1,4} ?[-–—])", re.IGNORECASE)
_NUMBER_AT_FORM_FEED = re.compile(r"^ *+\d{1,4}\s*+(?<=\f)|\f\s{0,80}+\d{1,4} *+$", re.MULTILINE)
# A page's number in the middle of a sentence, whose two halves are then joined.
_PAGE_BREAK = re.compile(
    r"(?<=[a-z,;-])[^\S\n]{0,9}+\n\s{1,80}+"
    r"(?:- ?|\[|Page )?\d{1,4}(?: ?-|\])?[^\S\n]{0,9}+\n\s{1,80}+(?=[a-z])"
)
_ITALICS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_CAPTION = re.compile(r"\[(?:Illustration|Footnote(?: \w{1,3})?|Sidenote): ?(.*)\]", re.DOTALL)
_RULE = re.compile(r"={3,}|-{3,}")
_FIELD = re.compile(r"(?:Title|Author|Language|Release [Dd]ate): |\*{3} ?(?:START|END) ")


def read_plain(text: str) -> Draft:
    text = _NUMBER_AT_FORM_FEED.sub("", re.sub(r"\r{1,2}\n|\r", "\n", text))
    blocks: list[DraftBlock] = []
    for gap, written in _paragraphs(list(map(_cleaned, _PAGE_BREAK.sub(r"\n", text).splitlines()))):
        caption = _CAPTION.fullmatch(written)
        paragraph = _ITALICS.sub("", caption[1] if caption else written).strip()
        last = blocks[-1] if blocks else DraftBlock()
        if not gap and _RULE.fullmatch(paragraph) and 0 < len(last.text) <= MAX_HEADING_CHARACTERS:
            last.level = last.level or CHAPTER
        elif not _PAGE_NUMBER.fullmatch(paragraph):
            block = DraftBlock(paragraph, heading_level(paragraph), is_break=not has_words(paragraph))
            blocks.append(block)
            if block.level or not paragraph[:1].isupper() or len(paragraph) > MAX_HEADING_CHARACTERS:
                continue
            label = find_label(last.text) if last.level else None
            if label and not label.rest and gap < 2 and (paragraph.isupper() or paragraph[-1].isalnum()):
                block.level = SUBTITLE
            elif gap > 1 and paragraph.isupper():  # a chapter, in a book that numbers none
                block.level = MINOR
    return Draft(blocks)


def heading_level(text: str) -> int:
    """The level of a paragraph whose words make it a heading, or 0."""
    if len(text) > MAX_HEADING_CHARACTERS:
        return 0
    if _SECTION.match(text):
        return CHAPTER
    label = find_label(text)
    if not label:
        return 0
    if label.is_bare:  # and not an item of a list
        return MINOR if not label.rest or label.rest.isupper() else 0
    is_prose = label.rest[:1].islower() or label.rest[:1] in (",", ";")
    return 0 if is_prose else PART if label.is_part else CHAPTER


def _paragraphs(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Each paragraph, and the number of blank lines before it."""
    lengths = sorted(len(line) for line in lines if line)
    width = lengths[len(lengths) * 95 // 100] if lengths else 0
    held: list[str] = []
    gap = 2
    for line in [*lines, ""]:
        if held and not (line and _continues(held, line, width)):
            yield gap, _joined(held)
            held, gap = [], 0
        if line:
            held.append(line)
        else:
            gap += 1


def _continues(held: list[str], line: str, width: int) -> bool:
    last = held[-1]
    if not has_words(last) or not has_words(line) or _FIELD.match(line) or _PAGE_NUMBER.fullmatch(line):
        return False
    if line[0].islower():
        return True
    if len(held) == 1 and heading_level(last):
        return last.isupper() and line.isupper() and len(last) > width // 2
    if width > MAX_WRAP_COLUMNS or (
        heading_level(line) >= PART and ends_sentence(last) and not line[0].isdigit()
    ):
        return False
    was_full = len(last) + len(line.partition(" ")[0]) >= max(width * 0.85, 30)
    return was_full or not (ends_sentence(last) or heading_level(line))


def _joined(lines: list[str]) -> str:
    """A line break stays after a hyphen, for the synthesizer, which knows when that is part of the word."""
    text = "\n".join(lines).replace("\xad\n", "").replace("\xad", "")
    return re.sub(r"(?<![a-zà-ÿ]-)\n|\n(?![a-zà-ÿ])", " ", text)


def _cleaned(line: str) -> str:
    """A soft hyphen stays at the end, where it joins the next line."""
    return clean(without_printed_marks(line.strip())) + "\xad" * line.endswith("\xad")
