"""Keeping every core busy while results still come out in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def in_order(jobs: Iterable[Future[T] | T], ahead: int | Callable[[], int]) -> Generator[T, None, None]:
    """The results of lazily started jobs, with at most `ahead` of them waiting. Plain values pass through."""
    line: deque[Future[T] | T] = deque()

    def is_due() -> bool:
        first, most = line[0], ahead() if callable(ahead) else ahead
        return not isinstance(first, Future) or first.done() or sum(map(_is_job, line)) >= most

    try:
        for job in jobs:
            line.append(job)
            while line and is_due():
                yield _result(line.popleft())
        while line:
            yield _result(line.popleft())
    finally:
        for job in line:
            if isinstance(job, Future):
                job.cancel()


def _is_job(item: object) -> bool:
    return isinstance(item, Future)


def _result(item: Future[T] | T) -> T:
    return item.result() if isinstance(item, Future) else item
