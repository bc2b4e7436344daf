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
from sonant.speech.dialogue.say_as import say_as
from sonant.speech.dialogue.ssml_values import Attributes
from sonant.speech.text import find_language

_PROLOGUE = r"[\s\ufeff]*+(?:(?:<\?xml[^>]*+>|<!--.*?-->|<!DOCTYPE\s++speak[^>\[]*+(?:\[.*?\])?>)\s*+)*+"
_ROOT = re.compile(_PROLOGUE + r"<speak[\s/>]", re.DOTALL)
_OPENINGS = ("<speak", "<?xml", "<!--", "<!DOCTYPE speak")
_REWRITTEN = {"sub": ssml_values.alias, "say-as": say_as, "phoneme": ssml_values.pronounced}
_NOT_SPOKEN = ("desc", "meta", "metadata")
_PUNCTUATION = ".,;:!?…。！？"
_CLOSERS = "\"'”’)» "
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
        self._lacks_stop = False  # whether the words so far end with no punctuation
        self._ends_in_word = self._follows_tag = False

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
        role = self._role_within(name, attributes, parent.role)
        element = _Element(name, attributes, role, self._position(), parent.content)
        self._open.append(element)
        if parent.content is None and (name in _REWRITTEN or name in _NOT_SPOKEN):
            element.content = []
        self._mark_boundary(element)

    def _role_within(self, name: str, attributes: Attributes, role: Role) -> Role:
        language = attributes.get("xml:lang")
        if name == "voice":
            language = language or attributes.get("language")  # Google's name for it
            if voice := attributes.get("name", "").strip():
                role = self._cast.with_voice(role, voice)
        if name == "prosody" and "rate" in attributes:
            role = role.with_speed(role.speed * ssml_values.rate(attributes["rate"]))
        return replace(role, language=find_language(language).tag) if language else role

    def _end(self, name: str) -> None:
        element = self._open.pop()
        if self._open[-1].content is not None:
            return
        if name == "break":
            self._insert(ssml_values.pause(element.attributes), element.start)
        elif name in _REWRITTEN:
            self._rewrite(element)
        self._mark_boundary(element)

    def _characters(self, data: str) -> None:
        start, element = self._position(), self._open[-1]
        is_entity = self._text[start] == "&" and not self._in_cdata  # the phonemizer reads it as written
        end = self._text.index(";", start) + 1 if is_entity else start + len(data)
        end += self._text.startswith("\r\n", start)  # which expat gives as one character
        if element.content is not None:
            element.content.append((start, end))
        else:
            self._add_words(
                re.sub(r"\s", " ", self._text[start:end]), data, Origin(0, start, end), element.role
            )

    def _rewrite(self, element: _Element) -> None:
        spans = element.content or [(element.start, element.start)]
        content = " ".join("".join(self._text[start:end] for start, end in spans).split())
        written = self._text[spans[0][0] : spans[-1][1]]
        start = spans[0][0] + len(written) - len(written.lstrip())
        origin = Origin(0, start, start + len(written.strip()), is_copy=False)
        text = _REWRITTEN[element.name](content, element.attributes, element.role.language)
        self._add_words(
            text, (content or "word") if element.name == "phoneme" else text, origin, element.role
        )

    def _mark_boundary(self, element: _Element) -> None:
        self._follows_tag = True
        if element.name in ("p", "s") and element.content is None:
            self._insert("." * self._lacks_stop + ("\n\n" if element.name == "p" else " "), self._position())
            self._lacks_stop = False

    def _add_words(self, text: str, plain: str, origin: Origin, role: Role) -> None:
        """`plain` is `text` without entities and marks. No word runs across a tag."""
        if self._follows_tag and self._ends_in_word and plain[:1].isalnum():
            self._insert(" ", origin.start)
        # Space and punctuation stay with the words before them, whoever's they are.
        if role != self._role and (word := re.search(rf"[^\s{_PUNCTUATION}]", text)):
            if origin.is_copy and word.start():
                self._append(text[: word.start()], origin._replace(end=origin.start + word.start()))
                text, origin = text[word.start() :], origin._replace(start=origin.start + word.start())
            self._finished.append(self._part())
            self._role, self._length, self._texts, self._origins = role, 0, [], []
        self._append(text, origin)
        self._ends_in_word, self._follows_tag = plain[-1:].isalnum(), False
        if last := plain.rstrip().rstrip(_CLOSERS)[-1:]:
            self._lacks_stop = last not in _PUNCTUATION

    def _insert(self, text: str, position: int) -> None:
        """Add a space, a stop or a pause, which stands for none of the caller's characters."""
        self._append(text, Origin(0, position, position, is_copy=False))
        self._ends_in_word = False

    def _append(self, text: str, origin: Origin) -> None:
        last = self._origins[-1] if self._origins else None
        # Expat gives each line and entity alone. A run of copied text needs only one origin.
        if last and last.is_copy and origin.is_copy and last.end == origin.start:
            self._origins[-1] = last._replace(end=origin.end)
        else:
            self._origins.append(origin._replace(at=self._length))
        self._texts.append(text)
        self._length += len(text)

    def _part(self) -> Part:
        return Part("".join(self._texts), self._role, tuple(self._origins))


def _refuse_entity(*declaration: object) -> None:
    raise InvalidInput("The SSML declares an entity. Write its text in its place.")
