"""What calls return. Times are in seconds; vectors are float32 and have unit length."""

import io
import os
import wave
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from sonant_client.errors import InvalidRequest

SPEECH_RATE = 24_000

Floats: TypeAlias = Annotated[
    NDArray[np.float32],
    PlainValidator(lambda numbers: np.asarray(numbers, np.float32)),
    PlainSerializer(lambda array: array.tolist(), when_used="json"),
]


class Result(BaseModel):
    """The base of the result types. Unknown fields from a newer server are ignored."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Window(Result):
    start: float
    end: float
    embedding: Floats


class Embedding(Result):
    model: str
    duration: float
    embedding: Floats
    windows: list[Window]
    lost_seconds: float = 0.0
    """The seconds of damaged audio that were replaced by silence."""


class Model(Result):
    """One network, with the type and shape of each tensor. It has a `device` once it is loaded."""

    name: str
    state: str
    precision: str
    products: str | None = None
    bytes: int | None
    device: str | None
    reason: str | None
    ops: dict[str, int] | None = None
    inputs: dict[str, str]
    outputs: dict[str, str]


class Score(Result):
    label: str
    score: float


class WindowScores(Result):
    start: float
    end: float
    scores: list[Score]
    fits: bool = True


class Classification(Result):
    """Probabilities over the given labels, best first."""

    duration: float
    scores: list[Score]
    windows: list[WindowScores]
    fits: bool = True
    """False if no label fits the sound."""
    lost_seconds: float = 0.0


class Event(Result):
    label: str
    start: float
    end: float
    score: float


class Detection(Result):
    duration: float
    events: list[Event]
    lost_seconds: float = 0.0


class TranscriptWord(Result):
    """A word with its punctuation, and how sure of it the model is."""

    word: str
    start: float
    end: float
    probability: float = 1.0


class TranscriptSegment(Result):
    """A sentence, or a part of one. Any kind other than `speech` is a note in brackets."""

    text: str
    start: float
    end: float
    kind: str = "speech"
    words: list[TranscriptWord] = []


class SoundStarted(Result):
    """A sound has begun. One `SoundEnded` or `SoundWithdrawn` with the same `id` follows."""

    id: int
    label: str
    start: float
    score: float


class SoundEnded(Event):
    """The final event, as `detect` finds it."""

    id: int


class SoundWithdrawn(Result):
    """What followed did not bear out a `SoundStarted`."""

    id: int
    label: str
    start: float


class Notice(Result):
    """The server is `behind`, has `caught_up`, or has `skipped` audio."""

    kind: str
    time: float
    seconds: float
    message: str


Report: TypeAlias = SoundStarted | SoundEnded | SoundWithdrawn | TranscriptSegment | Notice


class Transcript(Result):
    model: str
    duration: float
    text: str
    segments: list[TranscriptSegment]
    words: list[TranscriptWord]
    lost_seconds: float = 0.0
    unsupported_seconds: float = 0.0
    """The seconds of speech in a language that the model does not know."""


class Tally(Result):
    """Of so many clips that were held out, how many were taken for the sound."""

    tried: int
    matched: int


class TaughtSound(Result):
    name: str
    model: str
    clips: int
    own: Tally
    counter_examples: Tally
    others: Tally


class Hit(Result):
    path: str
    start: float
    end: float
    score: float
    duration: float | None = None
    """The duration of the whole file."""
    copies: list[str] = []
    """The other files with the same content."""
    matched: list[str] = ["sound"]
    """Any of `sound`, `name`, `tags` and `words`."""
    weak: bool = False
    """Whether it is only the nearest thing there is."""
    sentence: str | None = None
    tag: str | None = None


class Duplicates(Result):
    files: list[list[str]]
    """Files with the same sound. Each list holds those that also have the same bytes."""
    duration: float


class Failure(Result):
    path: str
    reason: str


class Damage(Result):
    path: str
    lost_seconds: float


class Description(Result):
    folder: str | None
    files: int
    windows: int
    hours: float
    model: str | None
    hop: float | None
    format: int
    not_audio: int
    failed: list[Failure]
    damaged: list[Damage]
    words: int = 0


class Voice(Result):
    name: str
    language: str
    source: str
    blend: str | None


class Stage(Result):
    """Where a loaded network runs, and why."""

    device: str
    reason: str | None
    choice: str | None = None
    """The winner of the race between devices. If it was given no op, `device` is the CPU."""
    ops: dict[str, int] | None = None
    """How many ops Core ML gives each device, if it says."""


class Preparation(Result):
    """A model that is `waiting`, `downloading` or `building`."""

    model: str
    step: str
    fraction: float | None


class Health(Result):
    status: str
    version: str
    backend: str
    index: bool
    stages: dict[str, Stage]
    preparing: list[Preparation] = []
    llm: bool = False


class Word(Result):
    """A written word at `offset` in the text. `rule` chose its words, and `source` gave its phonemes."""

    text: str
    offset: int
    spoken: str
    phonemes: str
    rule: str
    source: str


class Reading(Result):
    phonemes: str
    spoken: str = ""
    words: list[Word] | None = None


class WordTime(Result):
    """A word as it was written. `offset` is its index in the text."""

    word: str
    start: float
    end: float
    offset: int


class Chunk(Result):
    """A piece of speech. Its words' times count from the start of the whole."""

    samples: Floats
    sample_rate: int
    words: list[WordTime]

    @property
    def duration(self) -> float:
        return len(self.samples) / self.sample_rate


@dataclass(frozen=True)
class Sound:
    """An audio file in memory."""

    data: bytes = field(repr=False)
    format: str
    sample_rate: int

    @classmethod
    def from_wav(cls, data: bytes) -> "Sound":
        with wave.open(io.BytesIO(data)) as file:
            return cls(data, "wav", file.getframerate())

    @property
    def samples(self) -> NDArray[np.float32]:
        """Mono, from -1 to 1."""
        if self.format == "pcm":
            return from_pcm(self.data)
        if self.format != "wav":
            raise InvalidRequest(f"The SDK does not decode {self.format}. Ask for wav to have samples.")
        with wave.open(io.BytesIO(self.data)) as file:
            return from_pcm(file.readframes(file.getnframes()))

    def save(self, path: str | os.PathLike[str]) -> Path:
        path = Path(path).expanduser()
        if format_of(path, self.format) != self.format:
            raise InvalidRequest(
                f"This audio is {self.format}, so it cannot be saved as {path.name}. "
                "Ask for that format, or use save_speech, which goes by the name."
            )
        path.write_bytes(self.data)
        return path


def from_pcm(data: bytes) -> NDArray[np.float32]:
    return np.frombuffer(data, "<i2").astype(np.float32) / np.float32(32768)


def format_named(name: str) -> str:
    return {"ogg": "opus", "raw": "pcm", "ulaw": "mulaw"}.get(name.lower(), name.lower())


def format_of(path: Path, default: str) -> str:
    return format_named(path.suffix[1:] or default)
