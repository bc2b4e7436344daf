"""How one request has its work done: a piece at a time, and only while its client is there."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from typing import ParamSpec, TypeVar

from sonant.jobs import Job, Step
from sonant.serving.preparer import Preparer
from sonant.serving.scheduler import Account, ClientLeft, Scheduler

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

Leaving = Callable[[], Awaitable[object]]
"""Returns when the client no longer wants an answer."""


class Turns:
    """Runs one request's work on the workers, and closes what the request opened when it ends.

    `leaving` is first called when there is something to wait for.
    """

    def __init__(self, scheduler: Scheduler, preparer: Preparer, leaving: Leaving) -> None:
        self._scheduler = scheduler
        self._preparer = preparer
        self._leaving = leaving
        self._left: asyncio.Future[object] | None = None
        self._account = Account()
        self._unfinished: dict[int, Iterator[object]] = {}
        self._held = ExitStack()

    async def wait_for(self, *models: str) -> None:
        """Have the models downloaded and built, if they are not. This holds no worker."""
        for preparing in filter(None, [self._preparer.start(model) for model in models]):
            await asyncio.wait([preparing, self._watch()], return_when=asyncio.FIRST_COMPLETED)
            if not preparing.done():
                raise ClientLeft
            preparing.result()

    async def start(self, job: Job[T, R]) -> Iterator[Step[T]]:
        """The job's steps, to pass to `each`, once its models are ready. They are closed with the request."""
        await self.wait_for(*job.models)
        return self.closing(job.steps())

    async def result(self, job: Job[object, R]) -> R:
        """Run a whole job, a step in each turn."""
        async for _ in self.each(await self.start(job)):
            pass
        return job.result()

    async def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `function` in one turn."""
        return await self._scheduler.take_turn(
            partial(function, *args, **kwargs), self._account, self._watch()
        )

    async def each(self, pieces: Iterable[T]) -> AsyncIterator[T]:
        """The items of a lazy iterable, a turn each."""
        iterator = self.closing(pieces)
        while item := await self.run(_next, iterator):
            yield item[0]
        del self._unfinished[id(iterator)]

    async def collect(self, pieces: Iterable[T]) -> list[T]:
        return [piece async for piece in self.each(pieces)]

    def closing(self, pieces: Iterable[T]) -> Iterator[T]:
        """An iterator that is closed when the request ends, however it ends."""
        iterator = iter(pieces)
        self._unfinished[id(iterator)] = iterator
        return iterator

    def hold(self, resource: AbstractContextManager[T]) -> T:
        """Enter a context that lasts until the request ends, and its iterators are closed."""
        return self._held.enter_context(resource)

    def close(self) -> None:
        if self._left is not None:
            self._left.cancel()
        with self._held:
            while self._unfinished:
                _close(self._unfinished.popitem()[1])

    def _watch(self) -> asyncio.Future[object]:
        if self._left is None:
            self._scheduler.check_room()  # again, since the line has moved during an upload
            self._left = asyncio.ensure_future(self._leaving())
        return self._left


def _next(iterator: Iterator[T]) -> tuple[T] | None:
    """A future cannot carry StopIteration, so the end is None."""
    for item in iterator:
        return (item,)
    return None


def _close(iterator: Iterator[object]) -> None:
    # One is still running only when the server has run out of time to shut down.
    if isinstance(iterator, Generator) and not getattr(iterator, "gi_running", False):
        iterator.close()
