"""Turning any failure into OpenAI's error shape, with no traceback and no local path."""

import logging
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from milrun import InputError, ModelError
from sonant.errors import SonantError
from sonant_models import StoreError

RETRY_AFTER_SECONDS = 1

log = logging.getLogger("sonant")


class ErrorDetail(BaseModel):
    message: str
    type: str
    param: str | None
    code: str | None
    request_id: str


class ErrorBody(BaseModel):
    error: ErrorDetail


@dataclass(frozen=True)
class Failure:
    status: int
    message: str
    param: str | None = None
    headers: Mapping[str, str] | None = None

    def body(self, request: Request) -> ErrorBody:
        return ErrorBody(
            error=ErrorDetail(
                message=self.message.encode(errors="backslashreplace").decode(),
                type="server_error" if self.status >= 500 else "invalid_request_error",
                param=self.param and self.param.encode(errors="backslashreplace").decode(),
                code="invalid_api_key" if self.status == 401 else None,
                request_id=request.state.request_id,
            )
        )

    def response(self, request: Request) -> Response:
        headers = dict(self.headers or {})
        if self.status == 503:
            headers["Retry-After"] = str(RETRY_AFTER_SECONDS)
        return Response(self.body(request).model_dump_json(), self.status, headers, "application/json")


def explain(error: Exception, request: Request) -> Failure:
    """What the client is told of `error`. What it may not be told goes to the log."""
    request_id = request.state.request_id
    match error:
        case SonantError():
            return Failure(error.status, str(error))
        case InputError():
            return Failure(400, str(error))
        case RequestValidationError():
            return _invalid_field(error.errors()[0])
        case HTTPException(status_code=404 | 405):
            message = f"{error.detail}: {request.method} {request.scope['path']}. /docs lists the routes."
            return Failure(error.status_code, message, headers=error.headers)
        case HTTPException():
            return Failure(error.status_code, error.detail, headers=error.headers)
        case StoreError():
            log.error("%s %s", request_id, error)
            return Failure(503, str(error))
        case ModelError():  # its message names the package's path
            log.error("%s %s", request_id, error)
            return Failure(503, "A model cannot be run. `sonant doctor` on the server says why.")
    # An exception's message may quote what the user sent, so only its type and place are logged.
    stack = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s failed with %s\n%s", request_id, type(error).__name__, stack)
    return Failure(500, f"The server failed. Its log has the details, under request id {request_id}.")


def _invalid_field(problem: Mapping[str, Any]) -> Failure:
    if problem["type"] == "json_invalid":
        return Failure(400, f"The body is not valid JSON: {problem['ctx']['error']}.")
    place = [str(part) for part in problem["loc"] if part not in ("body", "query", "path")]
    status = 413 if problem["type"] in ("too_long", "string_too_long") else 400
    reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return Failure(status, f"{'.'.join(place) or 'The body'}: {reason}.", place[0] if place else None)


async def answer_error(request: Request, error: Exception) -> Response:
    return explain(error, request).response(request)
