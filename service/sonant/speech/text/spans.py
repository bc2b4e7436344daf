"""The synthesizer's input: a document is a text and the typed spans that say how to read it.

Markdown, plain text, SSML and books each produce spans, and nothing after them looks for markup again.
Every `start` and `end` is an offset in the document's text.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Never, Protocol, Self

from sonant import limits
from sonant.jobs import Step
from sonant.speech.text.sentence import Pause
from sonant.speech.text.values import Value

MAX_TEXT_CHARACTERS = 1000  # in one span, give or take a match, so that no span is much work
STEP_CHARACTERS = 2000
_SPAN_CHARACTERS = 16  # a span of any kind takes about as long to read as this much prose


@dataclass(frozen=True, slots=True)
class Text:
    """Prose, read as it stands. It is a copy of the document's characters from `start` on.

    If it has an `end`, it is said in place of the characters from `start` to `end`, as an alias is.
    """

    text: str
    start: int
    end: int | None = None
    stress: int = 0


@dataclass(frozen=True, slots=True)
class Symbol:
    """An operator, a tick or a formula's term, with its English name, which each language translates."""

    text: str
    start: int
    end: int
    name: str


@dataclass(frozen=True, slots=True)
class SayAs:
    """A value of a stated kind. `text` is read if the language has no words for it."""

    text: str
    start: int
    end: int
    value: Value


@dataclass(frozen=True, slots=True)
class Sounds:
    """A word whose phonemes the writer gave."""

    phonemes: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Voice:
    """Who speaks from here on, in which language and how fast. `end` is where the mark that says so ends."""

    name: str
    language: str
    speed: float = 1.0
    end: int = field(default=0, compare=False)

    def with_speed(self, speed: float) -> Self:
        return replace(self, speed=min(max(speed, limits.MIN_SPEED), limits.MAX_SPEED))


@dataclass(frozen=True, slots=True)
class Boundary:
    """The end of a paragraph, heading, list item or other block that no sentence runs out of."""

    ends_paragraph: bool = False
    kind: str = "prose"  # as in `layout.TextBlock`
    ends_text: bool = False


Span = Text | Symbol | SayAs | Sounds | Pause | Voice | Boundary

SPACE = Text(" ", 0, 0)
# A parser yields this for input that says nothing, so that even a text of nothing but tags is read in steps.
NOTHING = Text("", 0)


class Casting(Protocol):
    """The voices that a document may ask for."""

    narrator: Voice

    def has(self, name: str) -> bool: ...

    def resembles(self, name: str) -> bool: ...

    def with_name(self, voice: Voice, name: str) -> Voice: ...


class Document(ABC):
    """A text in some format. Words' offsets point into `text`."""

    text: str

    @abstractmethod
    def spans(self) -> Iterator[Span]:
        """The spans from the start, each made with little work when it is asked for."""

    def may_fail(self, start: int, end: int) -> bool:
        """False if a quick look shows that this part of the text has only Latin letters, and no mark."""
        return True

    def paced_spans(self) -> Iterator[Span | Step[Never]]:
        """The spans, with a step after every few milliseconds' worth, so that a server can take turns."""
        work = position = 0
        for span in self.spans():
            work += _SPAN_CHARACTERS
            if isinstance(span, Text | SayAs):
                work, position = work + len(span.text), max(position, span.start)
            if span is not NOTHING:
                yield span
            if work >= STEP_CHARACTERS:
                yield Step(position=position)
                work = 0


def text_spans(text: str, start: int, end: int | None = None) -> Iterator[Text]:
    """`Text(text, start, end)`, in spans of a bounded length."""
    for at in range(0, len(text), MAX_TEXT_CHARACTERS):
        yield Text(text[at : at + MAX_TEXT_CHARACTERS], start + at if end is None else start, end)
