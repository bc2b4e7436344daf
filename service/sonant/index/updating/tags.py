"""The tags of a file. FFmpeg reads most kinds, but not iXML, and it loses BWF's description to a comment."""

import html
import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from sonant.errors import InvalidInput, SonantError

_MOST_CHARACTERS = 4000  # of a file's tags together
_MOST_CHUNKS, _MOST_CHUNK_BYTES = 256, 1 << 20
_DESCRIPTION_BYTES = 256
# These say how a file was made or numbered, and nothing of what it holds.
_TECHNICAL = re.compile(
    r"encod|software|brand|minor_version|handler|vendor|language|date|time|year|track(_?total|number)?$|disc|tlen"
    r"|umid|uid|_id$|reference|history|replaygain|r128|itun|priv|picture|coverart|xmp|copyright|license|url"
    r"|channel_mask|filter|ixml_version|originator|speed|sync_point|loudness|index"
    r"|^[a-z]?(ubits|swver|filename|frame_?rate)$",
    re.IGNORECASE,
)
_XML_LEAF = re.compile(r"<(\w++)[^<>]*+>\s*+(?:<!\[CDATA\[((?:[^]<]|](?!]>)|<(?!!))*+)]]>\s*+|([^<]++))</")
_FIELD = re.compile(r"([a-z]?[A-Z][A-Z\d_]+)=(.*)")  # as field recorders fill BWF's description: sNOTE=wind
_NO_WORDS = re.compile(r"true|false|[\W\d]*", re.IGNORECASE)
_UNSEEN = re.compile(r"[\x00-\x1f\s]+")


def read_tags(path: str) -> str | None:
    """The distinct values of a file's tags, one on each line, or None if it cannot be read now."""
    from sonant.audio.containers import metadata, opened

    try:
        with opened(path) as file:
            values = list(_wave_tags(file))
            with suppress(InvalidInput):
                values += [value for name, value in metadata(file) if not _TECHNICAL.search(name)]
    except SonantError:
        return None
    texts = (text for value in values for text in _without_field_names(value[:_MOST_CHARACTERS]))
    lines = dict.fromkeys(_UNSEEN.sub(" ", text).strip() for text in texts)
    return "\n".join(filter(None, lines))[:_MOST_CHARACTERS]


def _without_field_names(tag: str) -> Iterator[str]:
    """A tag's own text, and then the value of each line that is a field."""
    lines = tag.splitlines()
    fields = list(map(_FIELD.fullmatch, lines))
    yield " ".join(line for line, field in zip(lines, fields, strict=True) if not field)
    yield from (field[2] for field in fields if field and _is_telling(field[1], field[2]))


def _is_telling(name: str, value: str) -> bool:
    return not _TECHNICAL.search(name) and not _NO_WORDS.fullmatch(value)


def _wave_tags(file: IO[bytes]) -> Iterator[str]:
    file.seek(0)
    if not re.fullmatch(rb"(RIFF|RF64|BW64)....WAVE", file.read(12), re.DOTALL):
        return
    long_data_bytes = 0
    for _ in range(_MOST_CHUNKS):
        if len(header := file.read(8)) < 8:
            return
        name, size = struct.unpack("<4sI", header)
        body = file.read(min(size, _MOST_CHUNK_BYTES)) if name in (b"ds64", b"bext", b"iXML") else b""
        if name == b"ds64":
            long_data_bytes = int.from_bytes(body[8:14], "little")
        elif name == b"bext":
            yield _decoded(body[:_DESCRIPTION_BYTES].partition(b"\0")[0])
        elif name == b"iXML":
            yield from _ixml_values(_decoded(body.strip(b"\0")))
        elif name == b"data":
            size = long_data_bytes or size
        file.seek(size + size % 2 - len(body), os.SEEK_CUR)


def _ixml_values(text: str) -> Iterator[str]:
    """The texts that have words. An XML parser would refuse the bare ampersands that recorders write."""
    for name, literal, escaped in _XML_LEAF.findall(text):
        value = literal or html.unescape(escaped)
        if _is_telling(name, value):
            yield value


def _decoded(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")  # as Windows programs write it
