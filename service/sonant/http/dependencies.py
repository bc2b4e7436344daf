"""What a route can ask for, by annotating a parameter. All are async, which spares a hop to a thread."""

from collections.abc import AsyncIterator
from contextlib import closing
from typing import Annotated

from fastapi import Depends, Request

from sonant.http.bodies import Upload, open_upload
from sonant.http.turns import Turns
from sonant.settings import Settings
from sonant.sound import Embedder
from sonant.speech import Synthesizer


async def _settings(request: Request) -> Settings:
    settings: Settings = request.app.state.settings
    return settings


async def _embedder(request: Request) -> Embedder:
    embedder: Embedder = request.app.state.embedder
    return embedder


async def _synthesizer(request: Request) -> Synthesizer:
    synthesizer: Synthesizer = request.app.state.synthesizer
    return synthesizer


async def _turns(request: Request) -> AsyncIterator[Turns]:
    scheduler = request.app.state.scheduler
    with scheduler.admit(), closing(Turns(scheduler, request)) as turns:
        yield turns


AppSettings = Annotated[Settings, Depends(_settings)]
AppEmbedder = Annotated[Embedder, Depends(_embedder)]
AppSynthesizer = Annotated[Synthesizer, Depends(_synthesizer)]
RequestTurns = Annotated[Turns, Depends(_turns)]


async def _upload(request: Request, turns: RequestTurns) -> AsyncIterator[Upload]:
    """It asks for turns first so that a full server refuses before the upload, not after."""
    async with open_upload(request) as upload:
        try:
            yield upload
        finally:
            turns.close()  # a decoder must close before its file


RequestUpload = Annotated[Upload, Depends(_upload)]
