"""Vectors of sounds and texts, labels, and timed events."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from pydantic_core import to_json
from starlette.responses import Response

from sonant import limits
from sonant.audio import Source
from sonant.audio.arrays import file_or_samples
from sonant.errors import InvalidInput
from sonant.http.bodies import Upload, upload_schema
from sonant.http.dependencies import AppEmbedder, RequestTurns, RequestUpload
from sonant.http.streams import NDJSON, ndjson_response, wants_ndjson
from sonant.serving.metrics import count_heard
from sonant.serving.turns import Turns
from sonant.sound import Classification, Detection, Embedding, Event, Window
from sonant.sound.classification import classify_each
from sonant.sound.detection import THRESHOLD, Step, detect_each, with_events
from sonant.sound.examples import Examples, by_label
from sonant.sound.results import Progress, as_record, collect, raising
from sonant.sound.windows import WINDOW_SECONDS

router = APIRouter(tags=["sound"])


T = TypeVar("T")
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


class LabelFields(AudioFields):
    labels: list[str] = Field([], description="Once per label. With none, everyday sounds are named.")
    template: str | None = Field(None, description="A caption to make of each label, which replaces {}.")


class ClassifyFields(EmbedFields, LabelFields):
    pass


class DetectFields(LabelFields):
    threshold: float = Field(THRESHOLD, description="The score that an event must reach.")
    example_labels: list[str] = Field([], description="The label of each file named `examples`, in order.")
    example_sample_rates: list[float] = Field(
        [], description="If any example is an .npy file: the rate of each, with 0 for an audio file."
    )

    def examples(self, upload: Upload) -> Examples:
        files = upload.files("examples")
        rates = self.example_sample_rates or [0] * len(files)
        if not len(files) == len(self.example_labels) == len(rates):
            raise InvalidInput(
                f"There are {len(files)} examples. Send one example_labels for each, "
                "and example_sample_rates for all or for none."
            )
        return by_label(zip(self.example_labels, map(file_or_samples, files, rates), strict=True))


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


def counted(stream: Generator[T, None, None]) -> Iterator[T]:
    with closing(stream):
        for item in stream:
            if isinstance(item, Embedding | Classification | Detection):
                count_heard(item.duration)
            yield item


async def _result(steps: Generator[object, None, None], turns: Turns) -> Response:
    """The reply that comes after all the progress."""
    (result,) = [step async for step in turns.each(counted(raising(steps))) if not isinstance(step, Progress)]
    return await turns.run(json_response, result)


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
    steps = classify_each(
        embedder.encoder,
        [fields.source(upload)],
        fields.labels,
        fields.hop,
        fields.template,
        channel=fields.channel,
        is_one_reply=True,
    )
    await turns.wait_for(*MODELS)
    return await _result(steps, turns)


def _detect_schema() -> dict[str, Any]:
    schema = upload_schema(DetectFields)
    form = schema["requestBody"]["content"]["multipart/form-data"]["schema"]["properties"]
    form["examples"] = {"type": "array", "items": form["file"], "description": "Clips that teach a sound."}
    return schema


@router.post(
    "/detect",
    response_model=Detection,
    responses={200: {"content": {NDJSON: {}}}},
    openapi_extra=_detect_schema(),
)
async def detect(
    request: Request, upload: RequestUpload, embedder: AppEmbedder, turns: RequestTurns
) -> Response:
    """When each sound is heard, by start.

    With `Accept: application/x-ndjson`: a line per event as it is found, then the whole recording's line.
    """
    fields = upload.parse(DetectFields, lists=("labels", "example_labels", "example_sample_rates"))
    steps = detect_each(
        embedder.encoder,
        [fields.source(upload)],
        fields.labels,
        examples=fields.examples(upload),
        threshold=fields.threshold,
        template=fields.template,
        channel=fields.channel,
    )

    def line(step: Step) -> object:
        if isinstance(step, Detection):
            return {"duration": step.duration, "lost_seconds": step.lost_seconds}
        return step if isinstance(step, Event) else None

    await turns.wait_for(*MODELS)
    if not wants_ndjson(request):
        return await _result(with_events(turns.closing(steps), limits.MAX_EVENTS), turns)
    # The status is sent with the first record, so the file must have been opened by then.
    begun = turns.closing(counted(raising(steps)))
    async for step in turns.each(begun):
        if step != Progress(0):
            break
    return await ndjson_response(request, turns, map(line, chain([step], begun)))
