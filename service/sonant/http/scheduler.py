"""Requests take turns on a few worker threads, a piece at a time, so a book does not hold up a sentence.

A request has at most one piece in the line, and joins its end again for the next. Between pieces, as
while its client reads, it holds neither a worker nor a place in the line.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from typing import ParamSpec, TypeVar

from pydantic_core import to_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from sonant.errors import Unavailable
from sonant.http import metrics
from sonant.http.errors import explain

NDJSON = "application/x-ndjson"
# Slow clients hold no turn, but each holds a little memory.
MAX_SLOW_CLIENTS = 256

P = ParamSpec("P")
T = TypeVar("T")


class Scheduler:
    """The workers and their line. Only the event loop's thread calls it."""

    def __init__(self, workers: int, queue_size: int) -> None:
        self._pool = ThreadPoolExecutor(workers, thread_name_prefix="sonant-worker")
        self._capacity = workers + queue_size
        self._in_line = 0
        self._open = 0
        metrics.QUEUED.set_function(lambda: max(0, self._in_line - workers))
        metrics.OPEN.set_function(lambda: self._open)

    def check_room(self) -> None:
        if self._in_line >= self._capacity or self._open > self._capacity + MAX_SLOW_CLIENTS:
            raise Unavailable("The server's queue is full. Try again in a moment.")

    @asynccontextmanager
    async def admit(self, request: Request) -> AsyncIterator["Turns"]:
        turns = Turns(self, request)
        self._open += 1
        try:
            self.check_room()
            yield turns
        finally:
            self._open -= 1
            turns.close()

    async def take_turn(self, piece: Callable[[], T], hung_up: "asyncio.Task[None]") -> T:
        if hung_up.done():
            raise ClientDisconnect
        job = self._pool.submit(piece)
        done = asyncio.wrap_future(job)
        self._in_line += 1
        try:
            await asyncio.wait([done, hung_up], return_when=asyncio.FIRST_COMPLETED)
            if not done.done() and job.cancel():
                raise ClientDisconnect
            return await done  # a piece that has begun may be reading the upload, so let it end
        finally:
            job.cancel()
            self._in_line -= 1


class Turns:
    """One request's way to the workers. Use it only once the request's body has been read."""

    def __init__(self, scheduler: Scheduler, request: Request) -> None:
        self._scheduler = scheduler
        self._request = request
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
        return await self._scheduler.take_turn(partial(function, *args, **kwargs), self._hung_up)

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
