"""Turning any failure into OpenAI's error shape, with no traceback and no local path."""

from collections.abc import Mapping
from dataclasses import dataclass

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response

from sonant import failures
from sonant.http import field_errors

RETRY_AFTER_SECONDS = 1


class ErrorDetail(BaseModel):
    message: str
    type: str
    param: str | None
    code: str | None
    request_id: str


class ErrorBody(BaseModel):
    error: ErrorDetail


@dataclass(frozen=True)
class ErrorAnswer:
    status: int
    message: str
    param: str | None = None
    headers: Mapping[str, str] | None = None

    def body(self, request: HTTPConnection) -> ErrorBody:
        return ErrorBody(
            error=ErrorDetail(
                message=self.message.encode(errors="backslashreplace").decode(),
                type="server_error" if self.status >= 500 else "invalid_request_error",
                param=self.param and self.param.encode(errors="backslashreplace").decode(),
                code="invalid_api_key" if self.status == 401 else None,
                request_id=request.state.request_id,
            )
        )

    def response(self, request: HTTPConnection) -> Response:
        headers = dict(self.headers or {})
        if self.status == 503:
            headers["Retry-After"] = str(RETRY_AFTER_SECONDS)
        return Response(self.body(request).model_dump_json(), self.status, headers, "application/json")


def explain(error: Exception, request: HTTPConnection) -> ErrorAnswer:
    match error:
        case RequestValidationError():
            problem = error.errors()[0]
            status = 413 if field_errors.is_past_limit(problem) else 400
            return ErrorAnswer(status, field_errors.describe(problem), field_errors.field_of(problem))
        case HTTPException(status_code=404 | 405):
            asked = f"{request.scope.get('method', 'GET')} {request.scope['path']}"
            message = f"{error.detail}: {asked}. /docs lists the routes."
            return ErrorAnswer(error.status_code, message, headers=error.headers)
        case HTTPException(__cause__=UnicodeDecodeError()):
            return ErrorAnswer(400, "The body is not Unicode text. Send JSON as UTF-8.")
        case HTTPException(__cause__=ValueError() | RecursionError()):
            return ErrorAnswer(400, "The body's JSON nests too deeply, or holds a number that is too long.")
        case HTTPException():
            return ErrorAnswer(error.status_code, error.detail, headers=error.headers)
    failure = failures.report(error, request.state.request_id)
    return ErrorAnswer(failure.status, failure.message)


async def answer_error(request: Request, error: Exception) -> Response:
    return explain(error, request).response(request)
