"""The text that a command is given: as arguments, in a file, or on standard input."""

import codecs
import os
import select
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded

STANDARD_STREAM = Path("-")
_STANDARD_INPUT = "standard input"
_BLOCK_BYTES = 1 << 16
_MAX_BYTES = 4 * (limits.MAX_TEXT_CHARACTERS + 1)  # in UTF-32, with its byte order mark
_WHOLE_WITHIN_SECONDS = 0.05  # of its first bytes, as from `cat` or `curl`

TextArguments = Annotated[
    list[str] | None, Argument(metavar="TEXT", help="The text. By default, standard input.")
]
FileOption = Annotated[Path | None, Option("--file", "-f", help="Read the text from a file.")]
VoiceOption = Annotated[str, Option("--voice", "-v", help="A name or a blend; see `sonant voices`.")]
LanguageOption = Annotated[str | None, Option(help="A tag such as en-gb. By default, the voice's own.")]
LexiconOption = Annotated[Path | None, Option(help="A file of words and how they are said.")]
MarkupOption = Annotated[
    bool,
    Option(help="Follow Markdown, HTML, SSML and marks such as [pause:1s], or read the text as it stands."),
]


def read_text(text: list[str] | None, file: Path | None) -> str:
    if (given := _not_piped(text, file)) is not None:
        return given
    return _whole(iter(_read_block, b""), _STANDARD_INPUT)


def read_arriving_text(text: list[str] | None, file: Path | None) -> str | Iterator[str]:
    """The whole text or, from a pipe that is still being written, its parts as they come."""
    if (given := _not_piped(text, file)) is not None:
        return given
    early = [_read_block()]
    deadline = time.monotonic() + _WHOLE_WITHIN_SECONDS
    size = 0
    while early[-1] and size <= _MAX_BYTES:
        if not select.select([sys.stdin], [], [], max(0, deadline - time.monotonic()))[0]:
            return _decoded(chain(early, iter(_read_block, b"")))
        early.append(_read_block())
        size += len(early[-1])
    return _whole(early, _STANDARD_INPUT)


def _not_piped(text: list[str] | None, file: Path | None) -> str | None:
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
    if file and file != STANDARD_STREAM:
        with file.open("rb") as opened:
            return _whole([opened.read(_MAX_BYTES + 1)], str(file))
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


def _read_block() -> bytes:
    return os.read(sys.stdin.fileno(), _BLOCK_BYTES)


def _decoded(blocks: Iterator[bytes]) -> Iterator[str]:
    try:
        yield from codecs.iterdecode(blocks, "utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInput(
            "Text that is piped in as it is written must be UTF-8. Convert it, or give it with --file."
        ) from None
