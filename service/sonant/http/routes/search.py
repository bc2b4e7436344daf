"""Searching the index that the server was started with, and playing a hit."""

import io
import wave
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field
from starlette.responses import Response

from sonant import limits
from sonant.errors import NotFound
from sonant.http.bodies import is_multipart, open_upload, read_json, upload_schema
from sonant.http.dependencies import RequestTurns
from sonant.http.routes.sound import counted
from sonant.index import Hit, Index
from sonant.index.index import DEFAULT_HITS
from sonant.sound.decode import SAMPLE_RATE, Samples
from sonant.sound.results import collect
from sonant.sound.windows import WINDOW_SECONDS

router = APIRouter(tags=["search"])


class SearchFields(BaseModel):
    limit: int = Field(DEFAULT_HITS, ge=1, le=limits.MAX_HITS)


class SearchRequest(SearchFields):
    text: str = Field(examples=["a dog barking"])


class SearchResponse(BaseModel):
    hits: list[Hit]


async def _index(request: Request) -> Index:
    index: Index | None = request.app.state.service.index
    if index is None:
        raise NotFound("This server has no index. Start it with `sonant serve --index INDEX`.")
    return index


AppIndex = Annotated[Index, Depends(_index)]


@router.post("/search", openapi_extra=upload_schema(SearchFields, raw=False, json=SearchRequest))
async def search(request: Request, index: AppIndex, turns: RequestTurns) -> SearchResponse:
    """The windows that best match a text or an example `file`, best first. A score is a cosine."""
    if not is_multipart(request):
        query = await read_json(request, SearchRequest)
        return SearchResponse(hits=await turns.run(index.search, query.text, query.limit))
    async with open_upload(request) as upload:
        limit = upload.parse(SearchFields).limit
        try:
            await turns.run(index.check)
            clip = collect(await turns.collect(counted(index.embedder.stream(upload.file))))
            return SearchResponse(hits=await turns.run(index.nearest, clip.embedding, limit))
        finally:
            turns.close()  # a decoder must close before its file


@router.get("/search/audio", response_class=Response, responses={200: {"content": {"audio/wav": {}}}})
async def hit_audio(
    index: AppIndex,
    turns: RequestTurns,
    path: Annotated[str, Query(description="A hit's path.")],
    start: Annotated[float, Query(ge=0)] = 0,
    end: Annotated[float | None, Query(description="By default, 10 s after the start.")] = None,
) -> Response:
    """A span of an indexed file as 48 kHz mono WAV, which any browser plays."""
    samples = await turns.run(index.excerpt, path, start, start + WINDOW_SECONDS if end is None else end)
    return Response(await turns.run(_wav, samples), media_type="audio/wav")


def _wav(samples: Samples) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        writer.writeframes(np.rint(samples * 32768).clip(-32768, 32767).astype(np.int16).tobytes())
    return file.getvalue()
