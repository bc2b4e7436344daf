"""Speech as text, with the times of its segments and words."""

from functools import partial

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from starlette.responses import Response

from sonant.audio import Source, decode
from sonant.http.bodies import Upload, upload_schema
from sonant.http.dependencies import AppService, RequestTurns, RequestUpload
from sonant.http.hearing import AudioFields, hear_whole, stream_lines
from sonant.http.streams import NDJSON, wants_ndjson
from sonant.jobs import Job, Step, Stepwise
from sonant.serving.service import Service
from sonant.serving.turns import Turns
from sonant.transcription import Transcript, TranscriptWord
from sonant.transcription.analysis import MODEL
from sonant.transcription.cutting import SAMPLE_RATE
from sonant.transcription.formats import (
    TranscriptFormat,
    render,
    segment_line,
    summary_record,
)

MEDIA_TYPES: dict[TranscriptFormat, str] = {
    "json": "application/json",
    "text": "text/plain",
    "srt": "application/x-subrip; charset=utf-8",
    "vtt": "text/vtt",
}
TRANSCRIPT_CONTENT: dict[str, object] = {media_type: {} for media_type in MEDIA_TYPES.values()}

router = APIRouter(tags=["transcription"])


class TranscribeFields(AudioFields):
    format: TranscriptFormat = Field("json", description="JSON, a line of text per segment, or subtitles.")
    sounds: bool = Field(False, description="Add what is heard between the words, such as `[dog barking]`.")


class SegmentTimes(BaseModel):
    text: str
    start: float
    end: float
    kind: str = Field(description="`speech`, `sound`, `unsupported_language` or `unclear`.")


class TranscribeResponse(BaseModel):
    model: str
    duration: float
    lost_seconds: float
    unsupported_seconds: float
    text: str
    segments: list[SegmentTimes]
    words: list[TranscriptWord]


@router.post(
    "/transcribe",
    response_model=TranscribeResponse,
    responses={200: {"content": TRANSCRIPT_CONTENT | {NDJSON: {}}}},
    openapi_extra=upload_schema(TranscribeFields),
)
async def transcribe(
    request: Request, upload: RequestUpload, service: AppService, turns: RequestTurns
) -> Response:
    """The words of a recording, with their times.

    With `Accept: application/x-ndjson`: a line per segment as it is made, then the whole recording's line.
    """
    fields = upload.parse(TranscribeFields)
    transcription = service.transcriber.transcription(channel=fields.channel, sounds=fields.sounds)
    source = await uploaded_audio(service, turns, fields, upload)
    if wants_ndjson(request) and fields.format == "json":
        return await stream_lines(
            request, turns, transcription.stream_job(source), summary_record, segment_line
        )
    return await transcript_response(turns, await hear_whole(turns, transcription.job(source)), fields.format)


async def uploaded_audio(service: Service, turns: Turns, fields: AudioFields, upload: Upload) -> Source:
    """The upload as a source. One that is not audio is refused before it can start the model's download."""
    source = fields.source(upload)
    if not service.store.is_ready(MODEL):
        blocks = decode(source, SAMPLE_RATE, channel=fields.channel)
        async for block in turns.each(blocks):
            if len(block):
                break
        blocks.close()
    return source


async def transcript_response(turns: Turns, transcript: Transcript, format: TranscriptFormat) -> Response:
    """A long transcript is many turns' work to write."""

    def work() -> Stepwise[Response]:
        pieces = []
        for piece in render(transcript.segments, format, partial(summary_record, transcript)):
            pieces.append(piece)
            yield Step()
        return Response("".join(pieces), media_type=MEDIA_TYPES[format])

    return await turns.result(Job((), work()).paced())
