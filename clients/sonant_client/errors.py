"""The errors that the SDK raises."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx
from pydantic import BaseModel, ValidationError


class SonantError(Exception):
    """The base of every error here. Its text is the server's own message, where there is one."""

    def __init__(
        self,
        message: str,
        status: int | None = None,
        request_id: str | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.request_id = request_id
        self.retry_after = retry_after


class InvalidRequest(SonantError, ValueError):
    """The input was refused: damaged audio, an unknown voice, a limit passed. Sending it again won't help."""


class AuthenticationError(SonantError):
    """The API key is missing or wrong."""


class ServerError(SonantError):
    """The server is busy or has failed, or the program that answered is not Sonant."""


class ConnectionFailed(SonantError):
    """The server could not be reached, or did not answer in time."""


class StreamInterrupted(SonantError):
    """The response was cut off, so what has arrived is incomplete."""


class _Detail(BaseModel):
    message: str


class ErrorBody(BaseModel):
    error: _Detail


def error_for(response: httpx.Response) -> SonantError:
    """Returns the exception for a failed response, whose body must already have been read."""
    status = response.status_code
    kind: type[SonantError] = InvalidRequest if response.is_client_error and status != 429 else ServerError
    try:
        message = ErrorBody.model_validate_json(response.content).error.message
    except ValidationError:  # a proxy's page, or another program on that port
        message = f"{response.url.netloc.decode()} answered {status} {response.reason_phrase}."
    if status == 401:
        kind = AuthenticationError
    return kind(message, status, response.headers.get("x-request-id"), _retry_after(response))


def _retry_after(response: httpx.Response) -> float | None:
    """The Retry-After header in seconds: it holds a count of them, or a date."""
    value = response.headers.get("retry-after", "")
    if value.isdecimal():
        return float(value)
    try:
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (TypeError, ValueError):
        return None
