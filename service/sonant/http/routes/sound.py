"""Vectors of sounds and texts, and labels."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from pydantic_core import to_json
from starlette.responses import Response

from sonant import limits
from sonant.http.bodies import Upload, upload_schema
from sonant.http.dependencies import AppEmbedder, RequestTurns, RequestUpload
from sonant.http.streams import NDJSON, ndjson_response, wants_ndjson
from sonant.serving.metrics import count_heard
from sonant.sound import Classification, Embedding, Window
from sonant.sound.arrays import file_or_samples
from sonant.sound.decode import Source
from sonant.sound.labels import TEMPLATE, Labels
from sonant.sound.results import as_record, collect
from sonant.sound.windows import WINDOW_SECONDS

router = APIRouter(tags=["sound"])


MODELS = ("clap_audio", "clap_text")


class AudioFields(BaseModel):
    """What comes with every upload of audio. The library checks the values."""

    channel: int | None = Field(None, description="Hear only this channel, counted from 1.")
    sample_rate: float | None = Field(None, description="In Hz, for samples uploaded as an .npy file.")

    def source(self, upload: Upload) -> Source:
        return file_or_samples(upload.file, self.sample_rate)


class EmbedFields(AudioFields):
    hop: float = Field(
        WINDOW_SECONDS, description="Seconds from the start of one 10-second window to the start of the next."
    )


class ClassifyFields(EmbedFields):
    labels: list[str] = Field(description="Once per label; at least two.")
    template: str = Field(TEMPLATE, description="The caption made of each label, which replaces {}.")


class EmbedTextRequest(BaseModel):
    texts: list[str] = Field(min_length=1, max_length=limits.MAX_TEXTS, examples=[["a dog barking"]])


class WindowEmbedding(BaseModel):
    start: float
    end: float
    embedding: list[float]


class EmbedResponse(BaseModel):
    model: str
    duration: float
    embedding: list[float]
    windows: list[WindowEmbedding]
    lost_seconds: float


class EmbedTextResponse(BaseModel):
    model: str
    embeddings: list[list[float]]


def json_response(body: object) -> Response:
    """Call it in a turn: a large reply would otherwise be serialised on the event loop."""
    return Response(to_json(body, fallback=lambda array: array.tolist()), media_type="application/json")


def counted(stream: Generator[Window | Embedding, None, None]) -> Iterator[Window | Embedding]:
    with closing(stream):
        for item in stream:
            if isinstance(item, Embedding):
                count_heard(item.duration)
            yield item


@router.post(
    "/embed",
    response_model=EmbedResponse,
    responses={200: {"content": {NDJSON: {}}}},
    openapi_extra=upload_schema(EmbedFields),
)
async def embed(
    request: Request, upload: RequestUpload, embedder: AppEmbedder, turns: RequestTurns
) -> Response:
    """The unit vector of a recording, and one for each 10-second window.

    With `Accept: application/x-ndjson`: a line per window as it is computed, then the whole clip's line.
    """
    fields = upload.parse(EmbedFields)
    await turns.wait_for("clap_audio")

    def record(item: Window | Embedding) -> object:
        return (
            {"model": embedder.model, **as_record(item)} if isinstance(item, Embedding) else as_record(item)
        )

    stream = partial(embedder.stream, fields.source(upload), fields.hop, channel=fields.channel)
    if wants_ndjson(request):
        return await ndjson_response(request, turns, map(record, turns.closing(counted(stream()))))
    clip = collect(await turns.collect(counted(stream(max_windows=limits.MAX_WINDOWS))))
    return await turns.run(lambda: json_response({"model": embedder.model, **vars(clip)}))


@router.post("/embed/text", response_model=EmbedTextResponse)
async def embed_text(request: EmbedTextRequest, embedder: AppEmbedder, turns: RequestTurns) -> Response:
    """A unit vector for each text, in the same space as those of sounds."""
    await turns.wait_for("clap_text")
    vectors = await turns.collect(embedder.stream_text(request.texts))
    return await turns.run(lambda: json_response({"model": embedder.model, "embeddings": vectors}))


@router.post(
    "/classify", response_model=Classification, openapi_extra=upload_schema(ClassifyFields, raw=False)
)
async def classify(upload: RequestUpload, embedder: AppEmbedder, turns: RequestTurns) -> Response:
    """The probability of each label, best first, for the whole recording and for each window."""
    fields = upload.parse(ClassifyFields, lists=("labels",))
    await turns.wait_for(*MODELS)
    vectors = await turns.collect(embedder.stream_labels(fields.labels, fields.template))
    max_windows = min(limits.MAX_WINDOWS, limits.MAX_SCORES // len(vectors))
    stream = embedder.stream(
        fields.source(upload), fields.hop, channel=fields.channel, max_windows=max_windows
    )
    clip = collect(await turns.collect(counted(stream)))
    return await turns.run(lambda: json_response(Labels(vectors, embedder.logit_scale).classify(clip)))
