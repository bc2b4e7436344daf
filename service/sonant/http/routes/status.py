"""`/health` and `/metrics`. Neither waits for a turn."""

from typing import Literal

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from sonant import __version__
from sonant.http.dependencies import AppSettings

router = APIRouter(tags=["status"])


class Health(BaseModel):
    status: Literal["ok"]
    version: str
    backend: str
    index: bool = Field(description="Whether `/search` has an index.")


@router.get("/health")
async def health(settings: AppSettings) -> Health:
    """Answers as soon as the server takes requests."""
    backend = settings.store.backend
    return Health(status="ok", version=__version__, backend=backend, index=settings.index is not None)


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics() -> PlainTextResponse:
    """Metrics in Prometheus's text format."""
    return PlainTextResponse(generate_latest(), media_type=CONTENT_TYPE_LATEST)
