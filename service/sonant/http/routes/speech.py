"""`/synthesize`, `/phonemize` and `/voices`."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from sonant.http.dependencies import AppSynthesizer, RequestTurns
from sonant.http.speech_replies import AUDIO_CONTENT, audio_response, start_speech
from sonant.http.speech_schemas import PhonemizeRequest, SpeechLine, SynthesizeRequest
from sonant.http.streams import NDJSON, json_response, ndjson_response, wants_ndjson
from sonant.speech import Reading
from sonant.speech.results import encode_stream
from sonant.speech.voices import DEFAULT_VOICE

router = APIRouter(tags=["speech"])


class VoiceEntry(BaseModel):
    name: str
    language: str
    source: Literal["alias", "house", "saved", "folder", "hub"]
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
    """Speak text or phonemes. A WebSocket at this path takes text that is still being written."""
    encoding = body.encoding
    job = synthesizer.speech_job(body.text, phonemes=body.phonemes, start=body.start, **body.options)
    chunks = await start_speech(request, turns, job)
    if wants_ndjson(request):
        encoded = encode_stream(chunks, encoding)
        lines = (SpeechLine.of(audio, words) if audio or words else None for audio, words in encoded)
        return await ndjson_response(request, turns, lines)
    stream = encoding.format.name != "wav" if body.stream is None else body.stream
    return await audio_response(request, turns, chunks, encoding, stream=stream)


@router.post("/phonemize", response_model=Reading)
async def phonemize(body: PhonemizeRequest, synthesizer: AppSynthesizer, turns: RequestTurns) -> Response:
    """The plain words and the phonemes that `/synthesize` would say."""
    reading = await turns.result(synthesizer.reading_job(**body.model_dump()))
    return await json_response(turns, reading.given_fields())


@router.get("/voices")
def voices(synthesizer: AppSynthesizer) -> VoiceList:
    """The voices that are installed."""
    entries = [VoiceEntry.model_validate(voice.describe()) for voice in synthesizer.voices]
    return VoiceList(default=DEFAULT_VOICE, voices=entries)
