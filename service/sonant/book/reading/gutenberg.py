"""Project Gutenberg's header and licence, which surround its books in every format."""

import re
from dataclasses import replace

from sonant.book.reading.draft import Draft, DraftBlock

MAX_HEADER_CHARACTERS = 3_000
MAX_LICENCE_CHARACTERS = 25_000

_START = re.compile(r"\*{3} ?START OF TH(?:E|IS) PROJECT GUTENBERG", re.IGNORECASE)
_END = re.compile(
    r"\*{3} ?END OF TH(?:E|IS) PROJECT GUTENBERG|End of (?:the )?Project Gutenberg", re.IGNORECASE
)
_CREDIT = re.compile(r"(?:Produced|E-?text prepared|This e-?(?:text|book) was produced) by ", re.IGNORECASE)
_LANGUAGES = {
    "English": "en", "Spanish": "es", "French": "fr", "Hindi": "hi",
    "Italian": "it", "Portuguese": "pt", "Japanese": "ja", "Chinese": "zh",
}  # fmt: skip


def without_licence(draft: Draft) -> Draft:
    """The book between the marks, with the details that the header gives."""
    start = next((n for n, block in enumerate(draft.blocks) if _START.match(block.text)), None)
    if start is None:
        return draft
    header, body = draft.blocks[:start], draft.blocks[start + 1 :]
    end = next((n for n, block in enumerate(body) if _END.match(block.text)), len(body))
    if _length(header) > MAX_HEADER_CHARACTERS or _length(body[end:]) > MAX_LICENCE_CHARACTERS:
        return draft  # an edition that moved the marks, or joined several books
    body = body[:end]
    first = next((block for block in body if block.text), DraftBlock())
    if _CREDIT.match(first.text):
        first.text = ""
    details = {name: value for name, _, value in (block.text.partition(": ") for block in header)}
    language = details.get("Language", "")
    return replace(
        draft,
        blocks=body,
        title=details.get("Title", draft.title),
        author=draft.author or details.get("Author", ""),
        language=draft.language or _LANGUAGES.get(language, language),
    )


def _length(blocks: list[DraftBlock]) -> int:
    return sum(len(block.text) for block in blocks)
