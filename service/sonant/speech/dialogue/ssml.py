"""SSML. Each element becomes text that the phonemizer reads as it asks, or a change of role."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.parsers import expat

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded
from sonant.speech.dialogue import ssml_values
from sonant.speech.dialogue.cast import Cast, Role
from sonant.speech.dialogue.part import Origin, Part
from sonant.speech.dialogue.ssml_values import Attributes
from sonant.speech.text import find_language

_PROLOGUE = r"[\s\ufeff]*+(?:(?:<\?xml[^>]*+>|<!--.*?-->|<!DOCTYPE\s++speak[^>\[]*+(?:\[.*?\])?>)\s*+)*+"
_ROOT = re.compile(_PROLOGUE + r"<speak[\s/>]", re.DOTALL)
_OPENINGS = ("<speak", "<?xml", "<!--", "<!DOCTYPE speak")
_REWRITTEN = {"sub": ssml_values.alias, "say-as": ssml_values.say_as, "phoneme": ssml_values.pronounced}
_NOT_SPOKEN = ("desc", "meta", "metadata")
_PARSED_BYTES = 1 << 16


def is_ssml(text: str) -> bool:
    return bool(_ROOT.match(text))


def may_become_ssml(start: str) -> bool:
    """Whether a text that begins so can be SSML."""
    start = start.lstrip("\ufeff \t\r\n")
    return any(opening.startswith(start[: len(opening)]) for opening in _OPENINGS)


def ssml_parts(text: str, cast: Cast) -> Iterator[Part]:
    return _Reader(text, cast).parts()


@dataclass
class _Element:
    name: str
    attributes: Attributes
    role: Role
    start: int
    content: list[tuple[int, int]] | None = None
    """The spans of its text, if that is not spoken as it stands."""


class _Reader:
    def __init__(self, text: str, cast: Cast) -> None:
        self._text = text
        self._cast, narrator = cast, cast.narrator
        self._place = 0, text.index("<")  # one byte of the data, and its character in the text
        self._data = text[self._place[1] :].encode(errors="replace")
        self._open = [_Element("", {}, narrator, 0)]
        self._in_cdata = False
        self._finished: list[Part] = []
        self._role, self._length = narrator, 0
        self._texts: list[str] = []
        self._origins: list[Origin] = []
        self._last_character = "."

        self._parser = parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.EntityDeclHandler = self._characters, _refuse_entity
        parser.StartCdataSectionHandler = parser.EndCdataSectionHandler = self._toggle_cdata

    def parts(self) -> Iterator[Part]:
        try:
            for start in range(0, len(self._data), _PARSED_BYTES):
                end = start + _PARSED_BYTES
                self._parser.Parse(self._data[start:end], end >= len(self._data))
                yield from self._finished
                self._finished.clear()
        except expat.ExpatError as error:
            raise InvalidInput(
                f"The SSML is not well formed: {error}. Close every tag, and write & as &amp; and < as &lt;."
            ) from None
        yield self._part()

    def _position(self) -> int:
        """Expat counts bytes."""
        (byte, character), now = self._place, self._parser.CurrentByteIndex
        self._place = now, character + len(self._data[byte:now].decode())
        return self._place[1]

    def _toggle_cdata(self) -> None:
        self._in_cdata = not self._in_cdata

    def _start(self, name: str, attributes: Attributes) -> None:
        if len(self._open) > limits.MAX_SSML_DEPTH:
            raise LimitExceeded(f"The SSML nests more than {limits.MAX_SSML_DEPTH} elements deep.")
        parent = self._open[-1]
        element = _Element(name, attributes, parent.role, self._position(), parent.content)
        self._open.append(element)
        if name == "voice" and "name" in attributes:
            element.role = self._cast.with_voice(element.role, attributes["name"].strip())
        if name == "prosody" and "rate" in attributes:
            element.role = element.role.with_speed(element.role.speed * ssml_values.rate(attributes["rate"]))
        if "xml:lang" in attributes:
            element.role = replace(element.role, language=find_language(attributes["xml:lang"]).tag)
        if parent.content is None and (name in _REWRITTEN or name in _NOT_SPOKEN):
            element.content = []
        self._mark_boundary(element)

    def _end(self, name: str) -> None:
        element = self._open.pop()
        if self._open[-1].content is not None:
            return
        if name == "break":
            self._add(ssml_values.pause(element.attributes), Origin(0, element.start, element.start, False))
        elif name in _REWRITTEN:
            self._rewrite(element)
        self._mark_boundary(element)

    def _characters(self, data: str) -> None:
        start, element = self._position(), self._open[-1]
        is_entity = self._text[start] == "&" and not self._in_cdata  # the phonemizer reads it as written
        end = self._text.index(";", start) + 1 if is_entity else start + len(data)
        if element.content is not None:
            element.content.append((start, end))
        else:
            self._add(re.sub(r"\s", " ", self._text[start:end]), Origin(0, start, end), element.role)

    def _rewrite(self, element: _Element) -> None:
        spans = element.content or [(element.start, element.start)]
        content = " ".join("".join(self._text[start:end] for start, end in spans).split())
        written = self._text[spans[0][0] : spans[-1][1]]
        start = spans[0][0] + len(written) - len(written.lstrip())
        origin = Origin(0, start, start + len(written.strip()), is_copy=False)
        self._add(
            _REWRITTEN[element.name](content, element.attributes, element.role.language), origin, element.role
        )

    def _mark_boundary(self, element: _Element) -> None:
        if element.name in ("p", "s") and element.content is None:
            stop = "." if self._last_character.isalnum() else ""
            here = self._position()
            self._add(stop + ("\n\n" if element.name == "p" else " "), Origin(0, here, here, is_copy=False))

    def _add(self, text: str, origin: Origin, role: Role | None = None) -> None:
        """Space and punctuation stay with the words before them, whoever's they are."""
        if role and role != self._role and (word := re.search(r"[^\s.,;:!?…]", text)):
            if origin.is_copy and word.start():
                self._add(text[: word.start()], origin)
                text, origin = text[word.start() :], origin._replace(start=origin.start + word.start())
            self._finished.append(self._part())
            self._role, self._length, self._texts, self._origins = role, 0, [], []
        self._origins.append(origin._replace(at=self._length))
        self._texts.append(text)
        self._length += len(text)
        self._last_character = text.rstrip()[-1:] or self._last_character

    def _part(self) -> Part:
        return Part("".join(self._texts), self._role, tuple(self._origins))


def _refuse_entity(*declaration: object) -> None:
    raise InvalidInput("The SSML declares an entity. Write its text in its place.")
