"""OpenAI's protocol for speech to text."""

import math
import zlib
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Literal

from fastapi import APIRouter, Request
from pydantic import Field
from starlette.responses import Response

from sonant.errors import InvalidInput
from sonant.http.bodies import upload_schema
from sonant.http.dependencies import AppService, RequestTurns, RequestUpload
from sonant.http.hearing import AudioFields, hear_whole, start_hearing
from sonant.http.routes.transcription import TRANSCRIPT_CONTENT, transcript_response, uploaded_audio
from sonant.http.streams import EVENT_STREAM, event, events_response, json_response
from sonant.transcription import Transcript, TranscriptSegment, TranscriptWord
from sonant.transcription.formats import segment_record, word_record
from sonant.transcription.languages import known_language

_LEAST_PROBABILITY = 1e-9

router = APIRouter(prefix="/v1", tags=["OpenAI"])


class TranscriptionFields(AudioFields):
    """Fields that are not listed here, such as `prompt` and `temperature`, are ignored."""

    model: str = Field("parakeet", description="Any name means Parakeet.")
    response_format: Literal["json", "text", "srt", "vtt", "verbose_json"] = "json"
    timestamp_granularities: list[Literal["segment", "word"]] = Field(
        ["segment"], description="Which times `verbose_json` holds."
    )
    stream: bool = Field(False, description="Send the text as server-sent events.")
    language: str = Field("", description="It is only checked: the model finds the language itself.")
    languages: list[str] = Field([], description="The model must know one of them.")
    include: list[Literal["logprobs"]] = Field([], description="Add each word's log probability.")
    sounds: bool = Field(False, description="Add what is heard between the words, such as `[dog barking]`.")


@router.post(
    "/audio/transcriptions",
    response_class=Response,
    responses={200: {"content": TRANSCRIPT_CONTENT | {EVENT_STREAM: {}}}},
    openapi_extra=upload_schema(TranscriptionFields, raw=False),
)
async def create_transcription(
    request: Request, upload: RequestUpload, service: AppService, turns: RequestTurns
) -> Response:
    """Write down the speech in `file`."""
    fields = upload.parse(TranscriptionFields, lists=("timestamp_granularities", "languages", "include"))
    language, format = known_language([fields.language, *fields.languages]), fields.response_format
    transcription = service.transcriber.transcription(channel=fields.channel, sounds=fields.sounds)
    if fields.stream and format not in ("json", "text"):
        raise InvalidInput(f"A stream holds only text. Leave out `stream` to get {format}.")
    source = await uploaded_audio(service, turns, fields, upload)
    if fields.stream:
        segments = await start_hearing(turns, transcription.stream_job(source))
        return await events_response(request, turns, _events(segments, bool(fields.include)))
    transcript = await hear_whole(turns, transcription.job(source))
    if format == "srt" or format == "vtt":
        return await transcript_response(turns, transcript, format)
    if format == "text":  # on one line, since programs paste it
        return Response(f"{transcript.text}\n", media_type="text/plain")
    return await json_response(turns, _body(transcript, fields, language))


def _body(transcript: Transcript, fields: TranscriptionFields, language: str) -> dict[str, object]:
    usage = {"type": "duration", "seconds": math.ceil(transcript.duration)}
    body: dict[str, object] = {"text": transcript.text, "usage": usage}
    if fields.include:
        body["logprobs"] = _logprobs(transcript.words)
    if fields.response_format == "verbose_json":
        body |= {"task": "transcribe", "language": language, "duration": transcript.duration}
        if "segment" in fields.timestamp_granularities:
            body["segments"] = (_segment(*numbered) for numbered in enumerate(transcript.segments))
        if "word" in fields.timestamp_granularities:
            body["words"] = map(word_record, transcript.words)
    return body


def _segment(number: int, segment: TranscriptSegment) -> dict[str, object]:
    """With Whisper's fields, which typed clients require and others filter by."""
    text = segment.text.encode()
    return {
        "id": number,
        **segment_record(segment),
        "text": f" {segment.text}",  # Whisper's clients join segments with nothing between them
        "avg_logprob": fmean(map(_logprob, segment.words)) if segment.words else 0.0,
        "compression_ratio": len(text) / len(zlib.compress(text)),
        "no_speech_prob": float(segment.kind == "sound"),
        "seek": 0,
        "temperature": 0.0,
        "tokens": [],
    }


def _logprob(word: TranscriptWord) -> float:
    return math.log(max(word.probability, _LEAST_PROBABILITY))


def _logprobs(words: Iterable[TranscriptWord]) -> Iterator[dict[str, object]]:
    return ({"token": word.word, "logprob": _logprob(word), "bytes": [*word.word.encode()]} for word in words)


def _events(segments: Iterable[TranscriptSegment | None], with_logprobs: bool) -> Iterator[bytes]:
    deltas: list[str] = []
    for segment in segments:
        if segment is None:
            yield b""
            continue
        deltas.append(" " * bool(deltas) + segment.text)
        extra = {"logprobs": list(_logprobs(segment.words))} if with_logprobs else {}
        yield event("transcript.text.delta", delta=deltas[-1], **extra)
    yield event("transcript.text.done", text="".join(deltas))
