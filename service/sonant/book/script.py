"""A chapter as the synthesizer is given it: with pauses, and nothing else that could pass for a mark."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sonant.book.labels import with_digits
from sonant.book.model import Paragraph

# A killed run loses at most one part, which lasts about five minutes.
PART_CHARACTERS = 5_000
# On top of the 0.7 s that ends every paragraph.
BEFORE_HEADING_SECONDS, AFTER_HEADING_SECONDS, SCENE_BREAK_SECONDS = 0.8, 0.6, 1.5

_MARKUP = re.compile(r"[\[\]<>&\\`~*#|]|^[+=]")
_NOT_LATIN = re.compile(r"[^\W\d\0-\u024f]")
_SENTENCE_GAP = re.compile(r"(?<=\w{4}[.!?])\s+(?=[^a-z])|(?<=[。！？।])")


def parts(paragraphs: Sequence[Paragraph]) -> Iterator[str]:
    """The script in lengths that are recorded, and kept, one at a time. Each ends with a paragraph."""
    lines: list[str] = []
    length = 0
    for before, paragraph in pairwise([Paragraph("", "break"), *paragraphs]):
        if before.kind == "heading":
            lines.append(f"[pause:{AFTER_HEADING_SECONDS}s]")
        if paragraph.kind == "heading":
            if before.kind == "text":
                lines.append(f"[pause:{BEFORE_HEADING_SECONDS}s]")
            lines.append(literal(with_digits(paragraph.text)))
        elif paragraph.kind == "break":
            lines.append(f"[pause:{SCENE_BREAK_SECONDS}s]")
        else:
            for text in _lengths(paragraph.text):
                lines.append(literal(text))
                length += len(text)
                if length >= PART_CHARACTERS:
                    yield "\n\n".join(lines)
                    lines, length = [], 0
    if lines:
        yield "\n\n".join(lines)


def literal(text: str) -> str:
    """The synthesizer reads an entity as its character, but only after it has looked for markup."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", text)


def in_latin_letters(script: str) -> str:
    from anyascii import anyascii

    return _NOT_LATIN.sub(lambda found: "".join(filter(str.isalpha, anyascii(found[0]))), script)


def _lengths(text: str) -> Iterator[str]:
    """A paragraph, unless it is as long as a chapter."""
    start = 0
    while len(text) - start > 2 * PART_CHARACTERS:
        window = start + PART_CHARACTERS, start + 2 * PART_CHARACTERS
        gap = _SENTENCE_GAP.search(text, *window)
        end = gap.end() if gap else text.rfind(" ", *window) + 1 or window[1]
        yield text[start:end]
        start = end
    yield text[start:]
