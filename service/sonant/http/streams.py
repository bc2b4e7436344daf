"""Responses that are sent as they are made."""

from collections.abc import AsyncIterator, Iterable, Mapping

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from sonant.http.errors import explain
from sonant.serving.scheduler import ClientLeft
from sonant.serving.turns import Turns

NDJSON = "application/x-ndjson"


def wants_ndjson(request: Request) -> bool:
    return NDJSON in request.headers.get("accept", "")


async def stream_response(
    request: Request,
    turns: Turns,
    pieces: Iterable[bytes],
    media_type: str,
    headers: Mapping[str, str] | None = None,
    error_frame: bytes | None = None,
) -> Response:
    """A response that sends each piece as it is made.

    The first is made before the headers, so that bad input gets its status. A later failure is sent as
    `error_frame % json`, or breaks the connection if the format has no such frame.
    """
    rest = turns.each(pieces)
    first = await anext(rest, b"")

    async def body() -> AsyncIterator[bytes]:
        yield first
        try:
            async for piece in rest:
                yield piece
        except Exception as error:
            if error_frame is None or isinstance(error, ClientLeft):
                raise
            answer = explain(error, request)
            request.state.status = answer.status
            yield error_frame % to_json(answer.body(request))

    # The header asks nginx to pass pieces on as they come.
    return _Stream(body(), headers={"X-Accel-Buffering": "no", **(headers or {})}, media_type=media_type)


async def ndjson_response(request: Request, turns: Turns, records: Iterable[object]) -> Response:
    """A line of JSON for each dict, dataclass or pydantic model. None only ends a turn."""
    lines = (b"" if record is None else to_json(record) + b"\n" for record in turns.closing(records))
    return await stream_response(request, turns, lines, NDJSON, error_frame=b"%b\n")


class _Stream(StreamingResponse):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.stream_response(send)  # the request's turns already listen for the client's leaving
