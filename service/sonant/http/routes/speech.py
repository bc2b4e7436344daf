"""`/synthesize`, `/phonemize` and `/voices`."""

import base64
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from sonant import limits
from sonant.http.dependencies import AppSynthesizer, RequestTurns
from sonant.http.speech_replies import AUDIO_CONTENT, MAX_NAME_CHARACTERS, audio_response, start_speech
from sonant.http.streams import NDJSON, ndjson_response, wants_ndjson
from sonant.speech import Chunk
from sonant.speech.formats import FORMATS, Encoding
from sonant.speech.results import encode_stream
from sonant.speech.text import Sentence
from sonant.speech.voices import DEFAULT_VOICE

SENTENCES_PER_TURN = 50

router = APIRouter(tags=["speech"])


class _Reading(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"text": "Hello."}]})

    voice: str = Field(
        DEFAULT_VOICE,
        max_length=MAX_NAME_CHARACTERS,
        description="A name, or a blend: `af_bella(2)+af_heart(1)`.",
    )
    language: str | None = Field(None, description="A tag such as `en-gb`. By default, the voice's own.")


class SynthesizeRequest(_Reading):
    text: str | None = None
    phonemes: str | None = Field(None, description="In Kokoro's alphabet, instead of `text`.")
    speed: float = Field(1.0, description=f"From {limits.MIN_SPEED} to {limits.MAX_SPEED:g}.")
    format: str = Field("wav", json_schema_extra={"enum": list(FORMATS)})
    sample_rate: int | None = Field(None, description="By default 24,000, where the format allows it.")
    bitrate: int | None = Field(None, description="In kbit/s, for mp3, opus and aac.")
    stream: bool | None = Field(None, description="By default, every format but WAV is sent as it is made.")


class PhonemizeRequest(_Reading):
    text: str


class PhonemizeReply(BaseModel):
    phonemes: str


class TimedWord(BaseModel):
    word: str
    start: float = Field(description="Seconds from the start of the whole speech.")
    end: float
    offset: int = Field(description="Where the word starts in the text, in code points.")


class SpeechLine(BaseModel):
    audio: str = Field(description="Base64. All lines' audio, joined, is one file in the format asked for.")
    words: list[TimedWord]


class VoiceEntry(BaseModel):
    name: str
    language: str
    source: Literal["house", "saved", "folder", "hub"]
    blend: str | None


class VoiceList(BaseModel):
    default: str
    voices: list[VoiceEntry]


@router.post(
    "/synthesize",
    response_class=Response,
    responses={
        200: {
            "model": SpeechLine,
            "description": f"Audio or, with `Accept: {NDJSON}`, a line for each chunk.",
            "content": AUDIO_CONTENT | {NDJSON: {"schema": {"$ref": "#/components/schemas/SpeechLine"}}},
        }
    },
)
async def synthesize(
    body: SynthesizeRequest, request: Request, synthesizer: AppSynthesizer, turns: RequestTurns
) -> Response:
    """Speak text or phonemes."""
    encoding = Encoding.named(body.format, body.sample_rate, body.bitrate)
    options = body.model_dump(exclude={"format", "stream", "bitrate"}) | {"sample_rate": encoding.sample_rate}
    chunks = await start_speech(request, turns, partial(synthesizer.stream, **options))
    if wants_ndjson(request):
        return await ndjson_response(request, turns, _lines(chunks, encoding))
    stream = encoding.format.name != "wav" if body.stream is None else body.stream
    return await audio_response(request, turns, chunks, encoding, stream=stream)


@router.post("/phonemize")
async def phonemize(
    body: PhonemizeRequest, synthesizer: AppSynthesizer, turns: RequestTurns
) -> PhonemizeReply:
    """The phonemes that `/synthesize` would say."""
    sentences = await turns.run(synthesizer.sentences, body.text, voice=body.voice, language=body.language)
    batches = await turns.collect(_batches(s.phonemes for s in sentences if isinstance(s, Sentence)))
    return PhonemizeReply(phonemes=" ".join(batches))


@router.get("/voices")
def voices(synthesizer: AppSynthesizer) -> VoiceList:
    """The voices that are installed."""
    entries = [VoiceEntry.model_validate(voice.describe()) for voice in synthesizer.voices]
    return VoiceList(default=DEFAULT_VOICE, voices=entries)


def _batches(sentences: Iterator[str]) -> Iterator[str]:
    """A turn's worth each."""
    while batch := list(islice(sentences, SENTENCES_PER_TURN)):
        yield " ".join(batch)


def _lines(chunks: Iterable[Chunk], encoding: Encoding) -> Iterator[SpeechLine]:
    for audio, words in encode_stream(chunks, encoding):
        timed = [TimedWord.model_validate(word, from_attributes=True) for word in words]
        yield SpeechLine(audio=base64.b64encode(audio).decode(), words=timed)
