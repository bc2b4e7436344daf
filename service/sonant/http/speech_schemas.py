"""What `/synthesize` and `/phonemize` take and give, over HTTP and over a WebSocket."""

import base64
from collections.abc import Iterable
from typing import Self, cast

from pydantic import BaseModel, ConfigDict, Field

from sonant import limits
from sonant.speech import WordTime
from sonant.speech.formats import FORMATS, Encoding
from sonant.speech.synthesizer import SpeechOptions
from sonant.speech.voices import DEFAULT_VOICE

MAX_NAME_CHARACTERS = 4096
MARKUP_DESCRIPTION = "False reads the text as it stands: nothing in it is Markdown, HTML, SSML or a mark."


class ReadingFields(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"text": "Hello."}]})

    voice: str = Field(
        DEFAULT_VOICE,
        max_length=MAX_NAME_CHARACTERS,
        description="A name, or a blend: `af_bella(2)+af_heart(1)`.",
    )
    language: str | None = Field(None, description="A tag such as `en-gb`. By default, the voice's own.")
    lexicon: dict[str, str] | None = Field(None, description="Words, each with a respelling or /phonemes/.")
    markup: bool = Field(True, description=MARKUP_DESCRIPTION)


class PhonemizeRequest(ReadingFields):
    text: str
    explain: bool = Field(False, description="Also give each word, with the rule that read it.")


class SpeechFields(ReadingFields):
    speed: float = Field(1.0, description=f"From {limits.MIN_SPEED} to {limits.MAX_SPEED:g}.")
    loudness: float | None = Field(None, description="In LUFS. By default, text is spoken at -20.")
    format: str = Field("wav", json_schema_extra={"enum": list(FORMATS)})
    sample_rate: int | None = Field(None, description="By default 24,000, where the format allows it.")
    bitrate: int | None = Field(None, description="In kbit/s, for mp3, opus and aac.")
    stream: bool | None = Field(None, description="By default, every format but WAV is sent as it is made.")

    @property
    def encoding(self) -> Encoding:
        return Encoding.named(self.format, self.sample_rate, self.bitrate)

    @property
    def options(self) -> SpeechOptions:
        given = self.model_dump(include=set(SpeechOptions.__annotations__))
        return cast(SpeechOptions, given | {"sample_rate": self.encoding.sample_rate})


class SynthesizeRequest(SpeechFields):
    text: str | None = None
    phonemes: str | None = Field(None, description="In Kokoro's alphabet, instead of `text`.")
    start: int = Field(0, description="To resume `text`: the `offset` of the first word to say.")


class TimedWord(BaseModel):
    word: str
    start: float = Field(description="Seconds from the start of the whole speech.")
    end: float
    offset: int = Field(description="Where the word starts in the text, in code points.")


class SpeechLine(BaseModel):
    audio: str = Field(description="Base64. All lines' audio, joined, is one file in the format asked for.")
    words: list[TimedWord]

    @classmethod
    def of(cls, audio: bytes, words: Iterable[WordTime]) -> Self:
        timed = [TimedWord.model_validate(word, from_attributes=True) for word in words]
        return cls(audio=base64.b64encode(audio).decode(), words=timed)
