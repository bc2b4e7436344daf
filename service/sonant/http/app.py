"""The FastAPI application: the routes, and the layers that a request passes on its way to them."""

from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware

from sonant import __version__
from sonant.http import playground
from sonant.http.errors import ErrorBody, answer_error
from sonant.http.guard import Guard, allowed_origins
from sonant.http.request_log import RequestLog
from sonant.http.routes import (
    listen_socket,
    models,
    openai_embeddings,
    openai_realtime,
    openai_speech,
    openai_transcriptions,
    preview,
    search,
    sound,
    speech,
    speech_socket,
    status,
    transcription,
)
from sonant.http.speech_replies import SAMPLE_RATE_HEADER
from sonant.http.transfer_limits import TransferLimits
from sonant.serving.service import Service

ROUTES = (
    sound,
    preview,
    search,
    speech,
    speech_socket,
    transcription,
    listen_socket,
    openai_speech,
    openai_transcriptions,
    openai_embeddings,
    openai_realtime,
    models,
    status,
    playground,
)
# Open WebUI asks for the lists without its key.
PUBLIC_PATHS = ("/health", "/openapi.json", "/v1/models", "/v1/audio/models", "/v1/audio/voices")


def _is_public(path: str) -> bool:
    return path in PUBLIC_PATHS or playground.is_public(path)


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Declares the key, which `Guard` checks where FastAPI cannot see it."""
        document = super().openapi()
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path, operations in document["paths"].items():
            for operation in operations.values():
                operation["security"] = [] if _is_public(path) else [{"key": []}, {}]
        return document


def _layers(service: Service) -> list[Middleware]:
    """The middleware, from the outermost to the innermost."""
    settings = service.settings
    cors = Middleware(
        CORSMiddleware,
        allow_origins=allowed_origins(settings),
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        allow_private_network=True,
        expose_headers=["Retry-After", "X-Request-Id", SAMPLE_RATE_HEADER],
    )
    return [
        *([cors] if settings.allowed_origins else []),
        Middleware(RequestLog),
        Middleware(Guard, settings, _is_public),
        Middleware(TransferLimits, settings.stall_seconds, service.temp_space),
    ]


def create_app(service: Service) -> FastAPI:
    app = _App(
        title="Sonant",
        summary="Speaks, transcribes and recognises sounds, on this machine.",
        version=__version__,
        docs_url=None,  # the playground serves a copy that needs no CDN
        redoc_url=None,
        middleware=_layers(service),
        exception_handlers={HTTPException: answer_error, RequestValidationError: answer_error},
        responses={
            "4XX": {"model": ErrorBody, "description": "The request cannot be served as it is."},
            503: {"model": ErrorBody, "description": "The queue is full, or a model cannot be had."},
        },
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    for module in ROUTES:
        app.include_router(module.router)
    return app
