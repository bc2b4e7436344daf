"""SSML as a document."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded
from sonant.speech.text.languages import find_language
from sonant.speech.text.parsing.inline import prose_spans
from sonant.speech.text.parsing.ssml import attributes
from sonant.speech.text.parsing.ssml.attributes import Attributes
from sonant.speech.text.parsing.ssml.events import Content, Tag, events
from sonant.speech.text.parsing.ssml.say_as import say_as
from sonant.speech.text.spans import (
    NOTHING,
    SPACE,
    Boundary,
    Casting,
    Document,
    Sounds,
    Span,
    Text,
    Voice,
    text_spans,
)

_ENTITY = re.compile("&[^;]++;")
_PHRASE_CHARACTERS = 60
_REPLACED = ("sub", "say-as", "phoneme")
_NOT_SPOKEN = ("desc", "meta", "metadata")


class Ssml(Document):
    def __init__(self, text: str, cast: Casting) -> None:
        self.text, self._cast = text, cast

    def spans(self) -> Iterator[Span]:
        return _Reader(self.text, self._cast).spans()


@dataclass
class _Element:
    tag: Tag
    voice: Voice
    unknown_language: InvalidInput | None = None
    """Set if its text is in a language that Kokoro lacks."""
    content: list[str] | None = None
    """Its text so far, if that is not spoken as it stands."""
    place: list[int] = field(default_factory=list)
    """Where that text starts and ends, without the space around it."""


class _Reader:
    def __init__(self, text: str, cast: Casting) -> None:
        self._text, self._cast = text, cast
        self._open = [_Element(Tag("", 0), cast.narrator)]
        self._voice = cast.narrator
        self._boundary: Boundary | None = None  # held back, so that </s></p> is one boundary
        self._ends_in_word = False

    def spans(self) -> Iterator[Span]:
        """A few words in a language that Kokoro lacks are read like those around them, but a text is not."""
        known, unknown, fault = 0, 0, None
        for event in events(self._text):
            yield NOTHING
            if isinstance(event, Tag):
                if event.attributes is None:
                    yield from self._end()
                else:
                    self._start(event, event.attributes)
            elif event:
                element, length = self._open[-1], len(self._text[event.start : event.end].strip())
                if element.unknown_language:
                    unknown, fault = unknown + length, fault or element.unknown_language
                else:
                    known += length
                yield from self._content(event, element)
        if fault and unknown > (known and max(known, _PHRASE_CHARACTERS)):
            raise fault
        if self._boundary:
            yield self._boundary

    def _start(self, tag: Tag, given: Attributes) -> None:
        if len(self._open) > limits.MAX_SSML_DEPTH:
            raise LimitExceeded(f"The SSML nests more than {limits.MAX_SSML_DEPTH} elements deep.")
        element, language = replace(self._open[-1], tag=tag), given.get("xml:lang")
        if tag.name == "voice":
            language = language or given.get("language")  # Google's name for it
            if name := given.get("name", "").strip():
                element.voice, element.unknown_language = self._cast.with_name(element.voice, name), None
        if tag.name == "prosody" and "rate" in given:
            speed = attributes.speed(given["rate"], self._cast.narrator.speed, element.voice.speed)
            element.voice = element.voice.with_speed(speed)
        if language:
            try:
                element.voice = replace(element.voice, language=find_language(language[:40]).tag)
                element.unknown_language = None
            except InvalidInput as error:
                element.unknown_language = error
        if element.content is None:
            self._note_boundary(tag)
            if tag.name in _REPLACED + _NOT_SPOKEN:
                element.content, element.place = [], []
        self._open.append(element)

    def _end(self) -> Iterator[Span]:
        element = self._open.pop()
        name, given = element.tag.name, element.tag.attributes or {}
        if self._open[-1].content is not None:
            return
        self._note_boundary(element.tag)
        if name == "break":
            pause = attributes.pause(given)
            yield from self._before_words(element)
            yield pause if pause.seconds else SPACE
        elif name in _REPLACED:
            yield from self._before_words(element)
            content = "".join(element.content or ()).strip()
            start, end = element.place or [element.tag.start] * 2
            if name == "phoneme":
                yield Sounds(attributes.phonemes(given, content), start, end)
            elif name == "sub":
                alias = attributes.required("sub", "alias", given)
                yield from self._words(text_spans(alias, start, end))
            else:
                yield from self._words(say_as(content, given, start, end))

    def _content(self, content: Content, element: _Element) -> Iterator[Span]:
        written = self._text[content.start : content.end]
        if element.content is None:
            if not written.isspace():
                yield from self._before_words(element)
            yield from self._words(self._prose(content))
            return
        for span in self._prose(content, as_written=True):
            element.content.append(span.text if isinstance(span, Text) else "")
            yield NOTHING
        if written.strip():
            start = element.place[0] if element.place else content.end - len(written.lstrip())
            element.place[:] = start, content.start + len(written.rstrip())

    def _prose(self, content: Content, *, as_written: bool = False) -> Iterator[Span]:
        def read(start: int, end: int) -> Iterator[Span]:
            return (
                text_spans(self._text[start:end], start)
                if as_written
                else prose_spans(self._text, start, end)
            )

        done = content.start
        for entity in () if content.is_cdata else _ENTITY.finditer(self._text, done, content.end):
            yield from read(done, entity.start())
            yield Text(html.unescape(entity[0][:40]), *entity.span())
            done = entity.end()
        yield from read(done, content.end)

    def _note_boundary(self, tag: Tag) -> None:
        if tag.name == "p" or (tag.name == "s" and not self._boundary):
            self._boundary = Boundary(ends_paragraph=tag.name == "p")

    def _before_words(self, element: _Element) -> Iterator[Span]:
        if self._boundary:
            yield self._boundary
        if element.voice != self._voice:
            yield element.voice
        self._boundary, self._voice = None, element.voice

    def _words(self, spans: Iterator[Span]) -> Iterator[Span]:
        """The spans between two tags. No word runs across a tag."""
        after_word = self._ends_in_word
        for span in spans:
            if isinstance(span, Text) and span.text:
                if after_word and span.text[0].isalnum():
                    yield SPACE
                after_word, self._ends_in_word = False, span.text[-1].isalnum()
            yield span
