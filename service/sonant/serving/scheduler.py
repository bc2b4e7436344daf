"""Requests share a few worker threads, a piece at a time, so a book does not hold up a sentence.

This is fair queueing. A clock counts the seconds of work that each request in the line is owed, and the
next turn goes to the request that is furthest behind it. So many quick pieces go before a second slow one,
and no request starves. Between pieces, as while its client reads, a request is not in the line at all.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from sonant.errors import Unavailable
from sonant.serving import metrics

# Slow clients hold no turn, but each holds a little memory.
MAX_SLOW_CLIENTS = 256

T = TypeVar("T")


class ClientLeft(Exception):
    """Nobody wants the answer any more."""


@dataclass
class Account:
    """The time on the scheduler's clock at which a request is next due a turn."""

    due: float = 0.0


class Scheduler:
    """Gives requests their turns on the worker threads. Only the event loop's thread calls it."""

    def __init__(self, workers: int, queue_size: int) -> None:
        self._pool = ThreadPoolExecutor(workers, thread_name_prefix="sonant-worker")
        self._workers = workers
        self._capacity = workers + queue_size
        self._waiting: dict[asyncio.Future[None], Account] = {}
        self._running = 0
        self._open = 0
        self._clock = 0.0
        metrics.QUEUED.set_function(lambda: len(self._waiting))
        metrics.OPEN.set_function(lambda: self._open)

    def check_room(self) -> None:
        in_line = self._running + len(self._waiting)
        if in_line >= self._capacity or self._open > self._capacity + MAX_SLOW_CLIENTS:
            raise Unavailable("The server's queue is full. Try again in a moment.")

    @contextmanager
    def admit(self) -> Iterator[None]:
        self._open += 1
        try:
            self.check_room()
            yield
        finally:
            self._open -= 1

    async def take_turn(self, piece: Callable[[], T], account: Account, left: asyncio.Future[Any]) -> T:
        loop = asyncio.get_running_loop()
        granted: asyncio.Future[None] = loop.create_future()
        account.due = max(account.due, self._clock)
        self._waiting[granted] = account
        self._grant()
        try:
            if not granted.done():
                await asyncio.wait([granted, left], return_when=asyncio.FIRST_COMPLETED)
            if left.done():
                raise ClientLeft
            started = time.perf_counter()
            result = await loop.run_in_executor(self._pool, piece)
            seconds = time.perf_counter() - started
            account.due += seconds
            self._clock += seconds / (self._running + len(self._waiting))
            return result
        finally:
            if granted.done():
                loop.call_soon(self._release)  # by then this request's next piece is in the line
            else:
                del self._waiting[granted]

    def _release(self) -> None:
        self._running -= 1
        self._grant()

    def _grant(self) -> None:
        if self._waiting and self._running < self._workers:
            granted = min(self._waiting, key=lambda each: self._waiting[each].due)
            del self._waiting[granted]
            self._running += 1
            granted.set_result(None)
