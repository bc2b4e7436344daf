"""The protocol's envelope: events on their way out, ids and errors."""

import asyncio
import secrets
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from sonant.errors import InvalidInput
from sonant.http import field_errors
from sonant.http.errors import explain
from sonant.http.sockets import Message, Socket

Model = TypeVar("Model", bound=BaseModel)


class Refusal(InvalidInput):
    """An error with the protocol's code for it, by which clients tell the harmless ones."""

    def __init__(self, code: str, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.code, self.param = code, param


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(11)}"  # clients take at most 32 characters


def checked(model: type[Model], values: object, within: str = "") -> Model:
    """Validate an event, or the part of it that is named `within`. An error gives the field's whole path."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
    path = ".".join(str(part) for part in (within, *problem["loc"]) if part != "")[:200]
    if problem["type"] == "extra_forbidden":
        message = f"Unknown parameter {path!r}. Sonant speaks the current Realtime protocol, not its beta."
        raise Refusal("unknown_parameter", message, path)
    code = "missing_required_parameter" if problem["type"] == "missing" else "invalid_value"
    raise Refusal(code, f"The field {path!r} {field_errors.rule_of(problem)}.", path)


class Outbox:
    """Events leave in order. Putting one never waits, so nothing comes between those of one change."""

    def __init__(self, socket: Socket) -> None:
        self._socket = socket
        self._events: asyncio.Queue[Message] = asyncio.Queue()
        self._drained = asyncio.Event()
        self._drained.set()
        self._is_closed = False

    def put(self, kind: str, **fields: Any) -> None:
        if not self._is_closed:
            self._events.put_nowait({"type": kind, "event_id": new_id("event"), **fields})
            self._drained.clear()

    def describe(self, error: Exception) -> Message:
        detail = explain(error, self._socket.connection).body(self._socket.connection).error.model_dump()
        return detail | ({"code": error.code, "param": error.param} if isinstance(error, Refusal) else {})

    def put_error(self, error: Exception, event_id: object = None) -> None:
        cause = event_id if isinstance(event_id, str) else None
        self.put("error", error=self.describe(error) | {"event_id": cause})

    async def drain(self) -> None:
        """Wait for a client that reads slowly, so that events do not pile up."""
        await self._drained.wait()

    async def send_all(self) -> None:
        while True:
            await self._socket.send(await self._events.get())
            if self._events.empty():
                self._drained.set()

    def close(self) -> None:
        """The client has gone, so nothing waits for it any more."""
        self._is_closed = True
        self._drained.set()
