"""How a route has work done: in turns, stopping if the client leaves, and streaming what is made."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from typing import ParamSpec, TypeVar

from pydantic_core import to_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from sonant.http import metrics
from sonant.http.errors import explain
from sonant.http.scheduler import Account, Scheduler

NDJSON = "application/x-ndjson"

P = ParamSpec("P")
T = TypeVar("T")


class Turns:
    """One request's way to the workers. Use it only once the request's body has been read."""

    def __init__(self, scheduler: Scheduler, request: Request) -> None:
        self._scheduler = scheduler
        self._request = request
        self._account = Account()
        self._hung_up: asyncio.Task[None] | None = None
        self._unfinished = ExitStack()
        self._has_spoken = False

    @property
    def wants_ndjson(self) -> bool:
        return NDJSON in self._request.headers.get("accept", "")

    async def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `function` in one turn."""
        if self._hung_up is None:
            self._scheduler.check_room()  # again, since the line has moved during the upload
            self._hung_up = asyncio.create_task(self._wait_for_hang_up())
        piece = partial(function, *args, **kwargs)
        return await self._scheduler.take_turn(piece, self._account, self._hung_up)

    async def each(self, pieces: Iterable[T]) -> AsyncIterator[T]:
        """The items of a lazy iterable, a turn each."""
        iterator = iter(pieces)
        self._unfinished.callback(_close, iterator)
        while item := await self.run(_next, iterator):
            yield item[0]

    async def collect(self, pieces: Iterable[T]) -> list[T]:
        return [piece async for piece in self.each(pieces)]

    async def stream(
        self,
        pieces: Iterable[bytes],
        media_type: str,
        headers: Mapping[str, str] | None = None,
        error_frame: bytes | None = None,
    ) -> Response:
        """A response that sends each piece as it is made.

        The first is made before the headers, so that bad input gets its status. A later failure is sent as
        `error_frame % json`, or breaks the connection if the format has no such frame.
        """
        rest = self.each(pieces)
        first = await anext(rest, b"")

        async def body() -> AsyncIterator[bytes]:
            yield first
            try:
                async for piece in rest:
                    yield piece
            except Exception as error:
                if error_frame is None or isinstance(error, ClientDisconnect):
                    raise
                failure = explain(error, self._request)
                self._request.state.status = failure.status
                yield error_frame % to_json(failure.body(self._request))

        # The header asks nginx to pass pieces on as they come.
        return _Stream(body(), headers={"X-Accel-Buffering": "no", **(headers or {})}, media_type=media_type)

    async def ndjson(self, records: Iterable[object]) -> Response:
        """A line of JSON for each dict, dataclass or pydantic model."""
        iterator = iter(records)
        self._unfinished.callback(_close, iterator)
        lines = (to_json(record) + b"\n" for record in iterator)
        return await self.stream(lines, NDJSON, error_frame=b"%b\n")

    def heard(self, seconds: float) -> None:
        """Count audio that was embedded. Any thread may call this."""
        metrics.AUDIO.labels("heard").inc(seconds)

    def spoke(self, seconds: float) -> None:
        """Count a chunk of speech as it is made. Any thread may call this."""
        if not self._has_spoken:
            self._has_spoken = True
            metrics.FIRST_AUDIO.observe(time.perf_counter() - self._request.state.started)
        metrics.AUDIO.labels("spoken").inc(seconds)

    def close(self) -> None:
        if self._hung_up is not None:
            self._hung_up.cancel()
        self._unfinished.close()

    async def _wait_for_hang_up(self) -> None:
        while (await self._request.receive())["type"] != "http.disconnect":
            pass


class _Stream(StreamingResponse):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.stream_response(send)  # `Turns` already listens for the client's leaving


def _next(iterator: Iterator[T]) -> tuple[T] | None:
    """A future cannot carry StopIteration, so the end is None."""
    for item in iterator:
        return (item,)
    return None


def _close(iterator: Iterator[object]) -> None:
    # One is still running only when the server has run out of time to shut down.
    if isinstance(iterator, Generator) and not getattr(iterator, "gi_running", False):
        iterator.close()
