"""Vectors of sounds and texts, and labels."""

from collections.abc import Generator, Iterator
from contextlib import closing

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from pydantic_core import to_json
from starlette.responses import Response

from sonant import limits
from sonant.http.bodies import upload_schema
from sonant.http.dependencies import AppEmbedder, RequestTurns, RequestUpload
from sonant.http.streams import NDJSON, ndjson_response, wants_ndjson
from sonant.serving.metrics import count_heard
from sonant.sound import Classification, Embedding, Window
from sonant.sound.labels import TEMPLATE, Labels
from sonant.sound.results import collect
from sonant.sound.windows import WINDOW_SECONDS

router = APIRouter(tags=["sound"])


class EmbedFields(BaseModel):
    hop: float = Field(
        WINDOW_SECONDS,
        ge=limits.MIN_HOP_SECONDS,
        le=WINDOW_SECONDS,
        description="Seconds from the start of one 10-second window to the start of the next.",
    )


class ClassifyFields(EmbedFields):
    labels: list[str] = Field(
        min_length=1, max_length=limits.MAX_LABELS, description="Once per label; at least two."
    )
    template: str = Field(TEMPLATE, description="The caption made of each label, which replaces {}.")


class EmbedTextRequest(BaseModel):
    texts: list[str] = Field(min_length=1, max_length=limits.MAX_TEXTS, examples=[["a dog barking"]])


class WindowEmbedding(BaseModel):
    start: float
    end: float
    embedding: list[float]


class ClipEmbedding(BaseModel):
    """The last line of a stream."""

    model: str
    duration: float
    embedding: list[float]


class EmbedResponse(ClipEmbedding):
    windows: list[WindowEmbedding]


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
    hop = upload.parse(EmbedFields).hop

    def line(item: Window | Embedding) -> BaseModel:
        if isinstance(item, Window):
            return WindowEmbedding(start=item.start, end=item.end, embedding=item.embedding.tolist())
        return ClipEmbedding(model=embedder.model, duration=item.duration, embedding=item.embedding.tolist())

    def lines() -> Iterator[BaseModel]:
        yield from map(line, counted(embedder.stream(upload.file, hop)))

    if wants_ndjson(request):
        return await ndjson_response(request, turns, lines())
    stream = embedder.stream(upload.file, hop, max_windows=limits.MAX_WINDOWS)
    clip = collect(await turns.collect(counted(stream)))
    return await turns.run(lambda: json_response({"model": embedder.model, **vars(clip)}))


@router.post("/embed/text", response_model=EmbedTextResponse)
async def embed_text(request: EmbedTextRequest, embedder: AppEmbedder, turns: RequestTurns) -> Response:
    """A unit vector for each text, in the same space as those of sounds."""
    vectors = await turns.collect(embedder.stream_text(request.texts))
    return await turns.run(lambda: json_response({"model": embedder.model, "embeddings": vectors}))


@router.post(
    "/classify", response_model=Classification, openapi_extra=upload_schema(ClassifyFields, raw=False)
)
async def classify(upload: RequestUpload, embedder: AppEmbedder, turns: RequestTurns) -> Response:
    """The probability of each label, best first, for the whole recording and for each window."""
    fields = upload.parse(ClassifyFields, lists=("labels",))
    vectors = await turns.collect(embedder.stream_labels(fields.labels, fields.template))
    max_windows = min(limits.MAX_WINDOWS, limits.MAX_SCORES // len(vectors))
    stream = embedder.stream(upload.file, fields.hop, max_windows=max_windows)
    clip = collect(await turns.collect(counted(stream)))
    return await turns.run(lambda: json_response(Labels(vectors, embedder.logit_scale).classify(clip)))
