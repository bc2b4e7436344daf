"""What the tools return. Each is small enough for an assistant's context."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from sonant.index.results import Evidence

PAGE_CHARACTERS = 16_000  # of a transcript's JSON
PAGE_EVENTS = 100
MAX_HITS = 25
_QUOTED_CHARACTERS = 300


def _shortened(text: str) -> str:
    return text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…"


Number = Annotated[float, AfterValidator(lambda value: round(value, 2))]
Quote = Annotated[str, AfterValidator(_shortened)]


class Spoken(BaseModel):
    path: str | None = Field(description="The new file, or null if the speech was played.")
    duration: Number


class VoiceList(BaseModel):
    voices: dict[str, list[str]] = Field(description="The names for each language.")


class Segment(BaseModel):
    start: Number
    end: Number
    text: str


class TranscriptPage(BaseModel):
    segments: list[Segment]
    next_start: Number | None = Field(description="The `start` that gives the rest, or null at the end.")
    lost_seconds: Number = Field(description="How much of this part was damaged, and heard as silence.")


class Event(BaseModel):
    label: Quote
    start: Number
    end: Number
    score: Number


class EventPage(BaseModel):
    duration: Number
    counts: dict[Quote, int] = Field(description="The commonest labels' events in the whole recording.")
    events: list[Event]
    next_offset: int | None = Field(description="The `offset` that gives more events, or null at the end.")
    lost_seconds: Number = Field(description="How much was damaged, and heard as silence.")


class Hit(BaseModel):
    path: str
    start: Number
    end: Number
    score: Number
    matched: list[Evidence]
    weak: bool = Field(description="It is only the nearest thing, and may be no match.")
    sentence: Quote | None = Field(description="What is said there, if words matched.")
    tag: Quote | None


class HitList(BaseModel):
    hits: list[Hit]
