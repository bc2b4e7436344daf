"""The text that a command is given: as arguments, in a file, or on standard input."""

import codecs
import os
import select
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded
from sonant.files import documents
from sonant.speech.signals import QUIET, QUIET_SECONDS

if TYPE_CHECKING:
    from sonant.speech.text.spans import Document

STANDARD_STREAM = Path("-")
_STANDARD_INPUT = "standard input"
_BLOCK_BYTES = 1 << 16
_MAX_BYTES = 4 * (limits.MAX_TEXT_CHARACTERS + 1)  # in UTF-32, with its byte order mark
_WHOLE_WITHIN_SECONDS = 0.05  # of its first bytes, as from `cat` or `curl`

TextArguments = Annotated[
    list[str] | None, Argument(metavar="TEXT", help="The text. By default, standard input.")
]
FileOption = Annotated[
    str | None,
    Option("--file", "-f", metavar="FILE", help="Read a text, PDF, Word, EPUB or HTML file, or a URL."),
]
VoiceOption = Annotated[str, Option("--voice", "-v", help="A name or a blend; see `sonant voices`.")]
LanguageOption = Annotated[str | None, Option(help="A tag such as en-gb. By default, the voice's own.")]
LexiconOption = Annotated[Path | None, Option(help="A file of words and how they are said.")]
MarkupOption = Annotated[
    bool,
    Option(help="Follow Markdown, HTML, SSML and marks such as [pause:1s], or read the text as it stands."),
]


def read_document(text: list[str] | None, file: str | None, *, markup: bool) -> "Document | None":
    """What `sonant book` would read of a URL, a PDF, a Word document, an EPUB or an article. Else None."""
    if text or not file or not (documents.is_url(file) or _is_document(Path(file), markup)):
        return None
    from sonant.book import read_book
    from sonant.book.script import Script, parts

    book = read_book(file, keep="names,code")  # one voice says it all, and there is no --keep
    paragraphs = [paragraph for chapter in book.chapters for paragraph in chapter.paragraphs]
    script = Script(tuple(item for part in parts(paragraphs) for item in part.items))
    if len(script.text) > limits.MAX_TEXT_CHARACTERS:
        raise LimitExceeded(
            f"{file} is over the limit of {limits.MAX_TEXT_CHARACTERS:,} characters. Use `sonant book`."
        )
    return script


def _is_document(path: Path, markup: bool) -> bool:
    if not path.is_file():  # a pipe can be read only once
        return path.suffix.lower() == ".epub"
    with path.open("rb") as file:
        start = file.read(documents.START_BYTES)
        if markup and documents.is_html(path, start.decode("utf-8-sig", "ignore")):
            from sonant.book.reading.article import is_from_a_site
            from sonant.book.reading.pages import decode_page, parse

            data = start + file.read(limits.MAX_BOOK_BYTES)
            return is_from_a_site(parse(decode_page(data, str(path))))
    return path.suffix.lower() == ".pdf" or documents.is_pdf(path, start) or documents.is_archive(path, start)


def read_text(text: list[str] | None, file: str | None) -> str:
    if (given := _not_piped(text, file)) is not None:
        return given
    return _whole(iter(_read_block, b""), _STANDARD_INPUT)


def read_arriving_text(text: list[str] | None, file: str | None) -> str | Iterator[str]:
    """The whole text or, from a pipe that is still being written, its parts as they come."""
    if (given := _not_piped(text, file)) is not None:
        return given
    early = [_read_block()]
    deadline = time.monotonic() + _WHOLE_WITHIN_SECONDS
    size = 0
    while early[-1] and size <= _MAX_BYTES:
        if not _has_input_by(deadline):
            return _arriving(b"".join(early))
        early.append(_read_block())
        size += len(early[-1])
    return _whole(early, _STANDARD_INPUT)


def _not_piped(text: list[str] | None, file: str | None) -> str | None:
    """The text, unless it is to come from standard input."""
    if text and file:
        raise InvalidInput("Give either text or --file, not both.")
    if text and text != ["-"]:
        try:
            return " ".join(text).encode(errors="surrogateescape").decode()  # in any locale
        except UnicodeDecodeError:
            raise InvalidInput(
                "The text is in an older encoding, such as Windows-1252. Give it as UTF-8."
            ) from None
    if file and Path(file) != STANDARD_STREAM:
        with Path(file).open("rb") as opened:
            return _whole([opened.read(_MAX_BYTES + 1)], file)
    if sys.stdin is None or (sys.stdin.isatty() and not (text or file)):
        raise InvalidInput('Nothing to say. Give text, as in: sonant say "Hello.", or --file, or pipe it in.')
    return None


def _whole(blocks: Iterable[bytes], name: str) -> str:
    from sonant.files.text import decode_text

    data = bytearray()
    for block in blocks:
        data += block
        if len(data) > _MAX_BYTES:
            raise LimitExceeded(
                f"{name} is over the limit of {limits.MAX_TEXT_CHARACTERS:,} characters. Give it in parts."
            )
    return decode_text(bytes(data), name)


def _has_input_by(deadline: float) -> bool:
    return bool(select.select([sys.stdin], [], [], max(0, deadline - time.monotonic()))[0])


def _read_block() -> bytes:
    return os.read(sys.stdin.fileno(), _BLOCK_BYTES)


def _arriving(first: bytes) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder("utf-8-sig")()
    try:
        for block in chain([first], iter(_read_block, b"")):
            quiet_at = time.monotonic() + QUIET_SECONDS
            yield decoder.decode(block)
            if not _has_input_by(quiet_at):
                yield QUIET
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        raise InvalidInput(
            "Text that is piped in as it is written must be UTF-8. Convert it, or give it with --file."
        ) from None
