"""Searching the index that the server was started with, and playing a hit."""

import io
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, BeforeValidator, Field
from starlette.responses import Response

from sonant.audio import Source
from sonant.audio.arrays import file_or_samples
from sonant.errors import NotFound
from sonant.http.bodies import is_multipart, open_upload, read_json, upload_schema
from sonant.http.dependencies import AppService, RequestTurns
from sonant.http.hearing import AudioFields
from sonant.index import Description, Duplicates, Hit, Index
from sonant.index.index import DEFAULT_HITS
from sonant.serving.metrics import count_heard
from sonant.serving.turns import Turns
from sonant.sound.windows import SAMPLE_RATE, WINDOW_SECONDS
from sonant.speech.formats import Encoding

router = APIRouter(tags=["search"])


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value or []


class SearchRequest(BaseModel):
    """The arguments of `Index.search`, which checks their values."""

    text: str | None = Field(None, examples=["a dog barking"])
    by: Annotated[list[str], BeforeValidator(_as_list)] = Field(
        [], description="Any of sound, name, tags and words. By default, all."
    )
    limit: int = DEFAULT_HITS
    under: str | None = Field(None, description="A folder or a file: absolute, or from the library's top.")
    min_duration: float | None = Field(None, description="Of the whole file, in seconds.")
    max_duration: float | None = Field(None, description="Of the whole file, in seconds.")


class SearchForm(SearchRequest, AudioFields):
    """The fields of a search that uploads examples."""


class SearchResponse(BaseModel):
    hits: list[Hit]


class DuplicateList(BaseModel):
    duplicates: list[Duplicates]


class FolderList(BaseModel):
    folders: list[str]


async def _index(service: AppService) -> Index:
    if service.index is None:
        raise NotFound("This server has no index. Start it with `sonant serve --index INDEX`.")
    return service.index


AppIndex = Annotated[Index, Depends(_index)]


@router.post("/search", openapi_extra=upload_schema(SearchForm, raw=False, json=SearchRequest))
async def search(request: Request, index: AppIndex, turns: RequestTurns) -> SearchResponse:
    """The moments that best match a text, a `file` for each example, or both. Each says what matched."""
    if not is_multipart(request):
        return await _search(index, turns, await read_json(request, SearchRequest), [])
    async with open_upload(request) as upload:
        form = upload.parse(SearchForm, lists=("by",))
        examples = [file_or_samples(file, form.sample_rate) for file in upload.files("file")]
        try:
            return await _search(index, turns, form, examples)
        finally:
            turns.close()  # a decoder must close before its file


async def _search(
    index: Index, turns: Turns, fields: SearchRequest, like: Sequence[Source]
) -> SearchResponse:
    job = index.search_job(like=like, **fields.model_dump(exclude={"sample_rate"}))
    async for step in turns.each(await turns.start(job)):
        for seconds in step.items:
            count_heard(seconds)
    return SearchResponse(hits=job.result())


@router.get("/search/index")
async def describe_index(index: AppIndex, turns: RequestTurns) -> Description:
    """What the index holds, and which files could not be read."""
    return await turns.run(index.describe)


@router.get("/search/duplicates")
async def list_duplicates(index: AppIndex, turns: RequestTurns) -> DuplicateList:
    """The files that are copies, or the same sound in another format or at another level."""
    return DuplicateList(duplicates=await turns.result(await turns.run(index.duplicates_job)))


@router.get("/search/folders")
async def list_folders(
    index: AppIndex,
    turns: RequestTurns,
    under: Annotated[str | None, Query(description="A folder. By default, the library's top.")] = None,
) -> FolderList:
    """The first 1,000 folders below `under` that hold indexed files, shallowest first."""
    return FolderList(folders=await turns.run(index.folders, under))


@router.get("/search/audio", response_class=Response, responses={200: {"content": {"audio/wav": {}}}})
async def hit_audio(
    index: AppIndex,
    turns: RequestTurns,
    path: Annotated[str, Query(description="A hit's path.")],
    start: float = 0,
    end: Annotated[float | None, Query(description="By default, 10 s after the start.")] = None,
    original: Annotated[bool, Query(description="Keep the file's own rate, depth and channels.")] = False,
) -> Response:
    """A span of an indexed file as 48 kHz mono WAV, which any browser plays."""
    end = start + WINDOW_SECONDS if end is None else end
    if original:
        await turns.run(index.write_excerpt, path, start, end, wave := io.BytesIO())
        return Response(wave.getbuffer(), media_type="audio/wav")
    samples = await turns.run(index.excerpt, path, start, end)
    return Response(
        await turns.run(Encoding.named("wav", SAMPLE_RATE).encode, samples), media_type="audio/wav"
    )
