"""Markdown and plain text as documents."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial

from sonant.speech.text.parsing.inline import code_spans, markdown_spans, prose_spans
from sonant.speech.text.parsing.layout import BREAKS, TextBlock, blocks
from sonant.speech.text.parsing.marks import MarkReader
from sonant.speech.text.parsing.regions import masked_parts
from sonant.speech.text.spans import NOTHING, SPACE, Boundary, Casting, Document, Span, Text, Voice

_LABEL = re.compile(r"\(?(\w+)[.)]")
_LINE_BREAK = re.compile(rf"\r*\n|[{BREAKS}]")
# A mark, a pronunciation, a character's number, or a letter that is phonetic or not Latin
_MAY_FAIL = r"""(?x) [\[\]<&æðŋ\u0250-\u1fff\u2070-\U0010ffff]
    (?: (?<=\[)[ ]?(?i:pause|voice|speed) | (?<=<)(?i:break) | (?<=\])\s?\(?\s?/ | (?<=&)\# | (?<=\w) )"""

ReadInline = Callable[[str, int, int], Iterator[Span]]


class PlainText(Document):
    """Text in which nothing is markup. `continues` says that it is not the last stretch of a stream."""

    def __init__(self, text: str, *, continues: bool = False) -> None:
        self.text, self._continues = text, continues

    def may_fail(self, start: int, end: int) -> bool:
        return not self.text[start:end].isascii()

    def spans(self) -> Iterator[Span]:
        found = blocks(self.text, 0, len(self.text), markup=False)
        return _document_spans(self.text, found, prose_spans, self._continues)


class Markdown(Document):
    """Markdown, with HTML, LaTeX and our marks in it. `voice` speaks until a mark names another."""

    def __init__(
        self,
        text: str,
        cast: Casting | None = None,
        voice: Voice | None = None,
        *,
        continues: bool = False,
        after_thought: bool = False,
    ) -> None:
        self.text, self._cast, self._voice, self._continues = text, cast, voice, continues
        self._after_thought = after_thought

    def may_fail(self, start: int, end: int) -> bool:
        part = self.text[start : end + len("[ voice")]
        is_plain = part.isascii() and not any(mark in part for mark in "[]<&")
        return not is_plain and bool(re.search(_MAY_FAIL, part))

    def spans(self) -> Iterator[Span]:
        copy = io.StringIO(newline="")
        for part in masked_parts(self.text, after_thought=self._after_thought):
            copy.write(part)
            yield NOTHING
        masked = copy.getvalue()
        copy.close()
        read = partial(markdown_spans, marks=MarkReader(self._cast, self._voice))
        yield from _document_spans(masked, blocks(masked, 0, len(masked), markup=True), read, self._continues)


def block_spans(text: str, block: TextBlock, read: ReadInline = prose_spans) -> Iterator[Span]:
    """The spans of a block, without its boundary."""
    start = block.start
    if block.kind == "numbered" and (label := _LABEL.match(text, start)):
        start = label.end()
        yield from (Text(label[1], label.start(1)), SPACE, Text(":", label.end(1), start))
    yield from (code_spans if block.kind == "code" else read)(text, start, block.end)


def _document_spans(
    text: str, found: Iterator[TextBlock | None], read: ReadInline, continues: bool
) -> Iterator[Span]:
    last = len(text.rstrip())
    for block in found:
        if not block:
            yield NOTHING
            continue
        yield from block_spans(text, block, read)
        if block.end < last:
            yield Boundary(block.ends_paragraph, block.kind)
        elif not continues:
            yield Boundary(True, block.kind, ends_text=True)
        elif line_breaks := len(_LINE_BREAK.findall(text, last, last + 100)):
            yield Boundary(line_breaks > 1 or block.kind == "heading", block.kind)
