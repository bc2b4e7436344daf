"""`/health` and `/metrics`. Neither waits for a turn."""

from typing import Literal

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from sonant import __version__
from sonant.http.dependencies import AppService
from sonant_models import Preparation

router = APIRouter(tags=["status"])


class Stage(BaseModel):
    device: str
    reason: str | None
    choice: str = Field(description="The winner of the race. If it was given no op, `device` is the CPU.")
    ops: dict[str, int] | None = Field(description="How many ops Core ML gives each device, if it says.")


class Health(BaseModel):
    status: Literal["ok"]
    version: str
    backend: str
    stages: dict[str, Stage] = Field(description="What each loaded package runs on, and why.")
    preparing: list[Preparation] = Field(description="The models that are being downloaded or built.")
    index: bool = Field(description="Whether `/search` has an index.")
    llm: bool = Field(description="Whether `/v1/realtime` has a language model to reply with.")


@router.get("/health")
async def health(service: AppService) -> Health:
    """Answers as soon as the server takes requests."""
    store, index = service.store, service.index is not None
    stages = {name: Stage(**stage) for name, stage in store.devices().items()}
    return Health(
        status="ok",
        version=__version__,
        backend=store.backend,
        stages=stages,
        preparing=store.preparing(),
        index=index,
        llm=service.chat_model is not None,
    )


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics() -> PlainTextResponse:
    """Metrics in Prometheus's text format."""
    return PlainTextResponse(generate_latest(), media_type=CONTENT_TYPE_LATEST)
