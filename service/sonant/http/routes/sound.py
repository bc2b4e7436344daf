"""Vectors of sounds and texts, labels, and timed events."""

import math
from functools import partial
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from starlette.responses import Response

from sonant import limits
from sonant.audio import Source
from sonant.audio.arrays import file_or_samples
from sonant.errors import InvalidInput
from sonant.http.bodies import Upload, upload_schema
from sonant.http.dependencies import AppEmbedder, RequestTurns, RequestUpload
from sonant.http.hearing import AudioFields, hear_whole, stream_lines
from sonant.http.streams import NDJSON, json_response, wants_ndjson
from sonant.sound import Classification, Detection, TaughtSound
from sonant.sound.detection import THRESHOLD
from sonant.sound.results import as_record
from sonant.sound.taught.examples import Examples, by_label
from sonant.sound.windows import WINDOW_SECONDS

router = APIRouter(tags=["sound"])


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


class TeachFields(BaseModel):
    name: str = Field(description="What the sound is to be called as a label.")
    replace: bool = Field(False, description="Replace a saved sound of that name.")
    sample_rates: list[float] = Field(
        [],
        description="If any clip is an .npy file: the rate of each `file`, then of each `not`; 0 for audio.",
    )


class RemoveSoundRequest(BaseModel):
    name: str


class SoundList(BaseModel):
    sounds: list[TaughtSound]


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
    source, embedding = fields.source(upload), partial(embedder.embedding, fields.hop, channel=fields.channel)
    if wants_ndjson(request):
        job = embedding().stream_job(source)
        return await stream_lines(
            request, turns, job, lambda whole: {"model": embedder.model, **as_record(whole)}
        )
    whole = await hear_whole(turns, embedding(max_windows=limits.MAX_WINDOWS).job(source))
    return await json_response(turns, {"model": embedder.model, **vars(whole)})


@router.post("/embed/text", response_model=EmbedTextResponse)
async def embed_text(request: EmbedTextRequest, embedder: AppEmbedder, turns: RequestTurns) -> Response:
    """A unit vector for each text, in the same space as those of sounds."""
    vectors = await turns.result(embedder.text_job(request.texts).collected(lambda vectors, _: vectors))
    return await json_response(turns, {"model": embedder.model, "embeddings": vectors})


@router.post(
    "/classify", response_model=Classification, openapi_extra=upload_schema(ClassifyFields, raw=False)
)
async def classify(upload: RequestUpload, embedder: AppEmbedder, turns: RequestTurns) -> Response:
    """The probability of each label, best first, for the whole recording and for each window."""
    fields = upload.parse(ClassifyFields, lists=("labels",))
    classification = embedder.classification(
        fields.labels,
        fields.hop,
        fields.template,
        channel=fields.channel,
        max_windows=limits.MAX_WINDOWS,
        max_scores=limits.MAX_SCORES,
    )
    return await json_response(
        turns, vars(await hear_whole(turns, classification.job(fields.source(upload))))
    )


def _with_clips(schema: dict[str, Any], **descriptions: str) -> dict[str, Any]:
    form = schema["requestBody"]["content"]["multipart/form-data"]["schema"]["properties"]
    form |= {
        name: {"type": "array", "items": form["file"], "description": text}
        for name, text in descriptions.items()
    }
    return schema


@router.post(
    "/detect",
    response_model=Detection,
    responses={200: {"content": {NDJSON: {}}}},
    openapi_extra=_with_clips(upload_schema(DetectFields), examples="Clips that teach a sound."),
)
async def detect(
    request: Request, upload: RequestUpload, embedder: AppEmbedder, turns: RequestTurns
) -> Response:
    """When each sound is heard, by start.

    With `Accept: application/x-ndjson`: a line per event as it is found, then the whole recording's line.
    """
    fields = upload.parse(DetectFields, lists=("labels", "example_labels", "example_sample_rates"))
    source, streams = fields.source(upload), wants_ndjson(request)
    detection = embedder.detection(
        fields.labels,
        examples=fields.examples(upload),
        threshold=fields.threshold,
        template=fields.template,
        channel=fields.channel,
        max_events=math.inf if streams else limits.MAX_EVENTS,
    )
    if not streams:
        return await json_response(turns, vars(await hear_whole(turns, detection.job(source))))
    job = detection.stream_job(source)
    return await stream_lines(
        request, turns, job, lambda whole: {"duration": whole.duration, "lost_seconds": whole.lost_seconds}
    )


@router.get("/sounds")
def sounds(embedder: AppEmbedder) -> SoundList:
    """The sounds that have been taught. Their names work as labels."""
    return SoundList(sounds=embedder.sounds())


@router.post(
    "/sounds",
    openapi_extra=_with_clips(
        upload_schema(TeachFields, raw=False),
        **{"file": "Clips of the sound.", "not": "Clips that it should not be taken for."},
    ),
)
async def teach(upload: RequestUpload, embedder: AppEmbedder, turns: RequestTurns) -> TaughtSound:
    """Save a sound under a name, and say how well it is told apart on clips held out."""
    fields, count = upload.parse(TeachFields, lists=("sample_rates",)), len(upload.files("file"))
    files = upload.files("file") + upload.files("not")
    if len(rates := fields.sample_rates or [0] * len(files)) != len(files):
        raise InvalidInput(f"There are {len(files)} clips. Send sample_rates for all or for none.")
    clips: list[Source] = list(map(file_or_samples, files, rates))
    return await turns.result(
        embedder.teaching_job(fields.name, clips[:count], clips[count:], replace=fields.replace)
    )


@router.post("/sounds/remove")
def remove_sound(request: RemoveSoundRequest, embedder: AppEmbedder) -> SoundList:
    """Delete a taught sound, and list those that remain."""
    embedder.remove_sound(request.name)
    return sounds(embedder)
