"""The text that a command is given: as arguments, in a file, or on standard input."""

import codecs
import os
import select
import sys
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sonant.errors import InvalidInput

STANDARD_STREAM = Path("-")
_STANDARD_INPUT = "standard input"
_BLOCK_BYTES = 1 << 16
_WHOLE_WITHIN_SECONDS = 0.05  # as from `cat` or `echo`

TextArguments = Annotated[
    list[str] | None, Argument(metavar="TEXT", help="The text. By default, standard input.")
]
FileOption = Annotated[Path | None, Option("--file", "-f", help="Read the text from a file.")]
VoiceOption = Annotated[str, Option("--voice", "-v", help="A name or a blend; see `sonant voices`.")]
LanguageOption = Annotated[str | None, Option(help="A tag such as en-gb. By default, the voice's own.")]
LexiconOption = Annotated[Path | None, Option(help="A file of words and how they are said.")]


def read_text(text: list[str] | None, file: Path | None) -> str | Iterator[str]:
    """The whole text or, from a pipe that is still being written, its parts as they come."""
    from sonant.speech.text import decode_text

    if text and file:
        raise InvalidInput("Give either text or --file, not both.")
    if text and text != ["-"]:
        return " ".join(text)
    if file and file != STANDARD_STREAM:
        return decode_text(file.read_bytes(), str(file))
    if sys.stdin.isatty() and not (text or file):
        raise InvalidInput('Nothing to say. Give text, as in: sonant say "Hello.", or --file, or pipe it in.')
    early: list[bytes] = []
    deadline = time.monotonic() + _WHOLE_WITHIN_SECONDS
    while (left := deadline - time.monotonic()) > 0 and select.select([sys.stdin], [], [], left)[0]:
        if not (block := _read_block()):
            return decode_text(b"".join(early), _STANDARD_INPUT)
        early.append(block)
    return _decoded(chain(early, iter(_read_block, b"")))


def _read_block() -> bytes:
    return os.read(sys.stdin.fileno(), _BLOCK_BYTES)


def _decoded(blocks: Iterator[bytes]) -> Iterator[str]:
    try:
        yield from codecs.iterdecode(blocks, "utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInput(
            "Text that is piped in as it is written must be UTF-8. Convert it, or give it with --file."
        ) from None
