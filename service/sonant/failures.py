"""Whose fault an error is. Every interface asks here, so that all give one answer."""

import errno
import logging
import traceback
from dataclasses import dataclass

from milrun import MilrunError, ModelError
from sonant.errors import SonantError
from sonant_models import InvalidModelInput, StoreError, UnknownModel

log = logging.getLogger("sonant")

# Any other error is a fault of ours. So is milrun's InputError: a caller's arrays are checked before it runs.
_STATUSES = ((InvalidModelInput, 400), (UnknownModel, 404), (StoreError, 503), (ModelError, 503))
_EXHAUSTED = (errno.EMFILE, errno.ENFILE, errno.ENOSPC)
OUR_FAULT = 500


@dataclass(frozen=True)
class Failure:
    status: int
    message: str


def status_of(error: Exception) -> int:
    """The HTTP status that stands for `error`: 4xx is the caller's fault, and 503 is nobody's."""
    if isinstance(error, SonantError):
        return error.status
    if isinstance(error, OSError) and error.errno in _EXHAUSTED:
        return 503
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), OUR_FAULT)


def report(error: Exception, request_id: str) -> Failure:
    """Log `error` if need be, and give the status and the message that a client may see."""
    status = status_of(error)
    if status == OUR_FAULT:
        log.error("%s failed with %s", request_id, _trace(error))
        return Failure(status, f"The server failed. Its log has the details, under request id {request_id}.")
    if status > OUR_FAULT and not isinstance(error, SonantError):
        log.error("%s %s", request_id, error)
    if isinstance(error, ModelError):  # its message names the package's path
        return Failure(status, "A model cannot be run. `sonant doctor` on the server says why.")
    if isinstance(error, OSError) and not isinstance(error, SonantError):  # and so may this
        return Failure(status, f"The server has no room: {error.strerror}. Try again in a moment.")
    return Failure(status, str(error))


def _trace(error: BaseException) -> str:
    """A traceback without messages, which may quote a user's text. The engine's never do, so they stay."""
    message = f": {error}" if isinstance(error, MilrunError) else ""
    cause = f"caused by {_trace(error.__cause__)}" if error.__cause__ else ""
    return f"{type(error).__name__}{message}\n{''.join(traceback.format_tb(error.__traceback__))}{cause}"
