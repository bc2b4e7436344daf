"""A chapter as the synthesizer is given it: its paragraphs as they stand, and the pauses between them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from sonant.book.labels import with_digits
from sonant.book.model import Paragraph
from sonant.speech.text import Pause
from sonant.speech.text.parsing.documents import block_spans
from sonant.speech.text.parsing.layout import blocks
from sonant.speech.text.punctuation import SENTENCE_ENDS, one_of, wide
from sonant.speech.text.spans import Boundary, Document, Span

# A killed run loses at most one part, which lasts about five minutes.
PART_CHARACTERS = 5_000
# On top of the 0.7 s that ends every paragraph.
BEFORE_HEADING, AFTER_HEADING, SCENE_BREAK = Pause(0.8), Pause(0.6), Pause(1.5)

_BLANK_LINE = "\n\n"
_NOT_LATIN = re.compile(r"[^\W\d\0-\u024f]")
_SENTENCE_GAP = re.compile(
    rf"(?<=[^\s.]{{4}}{one_of(SENTENCE_ENDS)})\s+(?=[^a-z])|(?<={one_of(wide(SENTENCE_ENDS))})"
)


@dataclass
class Script(Document):
    """Paragraphs and pauses in order. Its `text` is the paragraphs, with a blank line between them."""

    items: tuple[str | Pause, ...]
    text: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.text = _BLANK_LINE.join(item for item in self.items if isinstance(item, str))

    def __hash__(self) -> int:
        return hash(self.items)

    def spans(self) -> Iterator[Span]:
        start = 0
        for count, item in enumerate(self.items, 1):
            if isinstance(item, Pause):
                yield item
                continue
            for block in filter(None, blocks(self.text, start, start + len(item), markup=False)):
                yield from block_spans(self.text, block)
                is_last = count == len(self.items) and block.end == len(self.text)
                yield Boundary(block.ends_paragraph, ends_text=is_last)
            start += len(item) + len(_BLANK_LINE)

    def in_latin_letters(self) -> "Script":
        from anyascii import anyascii

        def latin(letter: re.Match[str]) -> str:
            return "".join(filter(str.isalpha, anyascii(letter[0])))

        return Script(tuple(_NOT_LATIN.sub(latin, i) if isinstance(i, str) else i for i in self.items))


def parts(paragraphs: Sequence[Paragraph]) -> Iterator[Script]:
    """The script in lengths that are recorded, and kept, one at a time. Each ends with a paragraph."""
    items: list[str | Pause] = []
    length = 0
    for before, paragraph in pairwise([Paragraph("", "break"), *paragraphs]):
        if before.kind == "heading":
            items.append(AFTER_HEADING)
        if paragraph.kind == "heading":
            if before.kind == "text":
                items.append(BEFORE_HEADING)
            items.append(with_digits(paragraph.text))
        elif paragraph.kind == "break":
            items.append(SCENE_BREAK)
        else:
            for text in _lengths(paragraph.text):
                items.append(text)
                length += len(text)
                if length >= PART_CHARACTERS:
                    yield Script(tuple(items))
                    items, length = [], 0
    if items:
        yield Script(tuple(items))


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
