"""An XML text as its tags and the stretches of text between them, with their offsets."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from xml.parsers import expat

from sonant.errors import InvalidInput
from sonant.speech.text.parsing.ssml.attributes import Attributes

_PARSED_BYTES = 1 << 14


@dataclass(frozen=True, slots=True)
class Tag:
    name: str
    start: int
    attributes: Attributes | None = None  # None for an end tag


@dataclass(frozen=True, slots=True)
class Content:
    """Text as it is written. Unless it is CDATA, it may hold entities."""

    start: int
    end: int
    is_cdata: bool


def events(text: str) -> Iterator[Tag | Content | None]:
    """None follows each slice that is parsed. Raises `InvalidInput` where the text is not well formed."""
    character = text.index("<")
    data, byte = text[character:].encode(errors="replace"), 0
    found: list[Tag | Content] = []
    content_start: int | None = None

    def position() -> int:
        """Expat counts bytes."""
        nonlocal byte, character
        character += len(data[byte : parser.CurrentByteIndex].decode())
        byte = parser.CurrentByteIndex
        return character

    def characters(_: str) -> None:
        nonlocal content_start
        content_start = content_start or position()

    def markup(*_: object, ends_cdata: bool = False) -> None:
        nonlocal content_start
        if content_start:
            found.append(Content(content_start, position(), ends_cdata))
        content_start = None

    def tag(name: str, attributes: Attributes | None = None) -> None:
        markup()
        found.append(Tag(name, position(), attributes))

    parser = expat.ParserCreate("utf-8")
    parser.StartElementHandler = parser.EndElementHandler = tag
    parser.CommentHandler = parser.ProcessingInstructionHandler = parser.StartCdataSectionHandler = markup
    parser.EndCdataSectionHandler = partial(markup, ends_cdata=True)
    parser.CharacterDataHandler, parser.EntityDeclHandler = characters, _refuse_entity
    if hasattr(parser, "SetReparseDeferralEnabled"):  # or expat 2.6 saves up slices, and parses them at once
        parser.SetReparseDeferralEnabled(False)
    for start in range(0, len(data), _PARSED_BYTES):
        try:
            parser.Parse(data[start : start + _PARSED_BYTES], start + _PARSED_BYTES >= len(data))
        except expat.ExpatError as error:
            yield from found  # an earlier fault is named first
            raise InvalidInput(
                f"The SSML is not well formed: {error}. Close every tag, and write & as &amp; and < as &lt;."
            ) from None
        yield from found
        yield None
        found.clear()


def _refuse_entity(*declaration: object) -> None:
    raise InvalidInput("The SSML declares an entity. Write its text in its place.")
