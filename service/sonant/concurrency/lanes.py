"""Running whole jobs side by side, one on each core.

Some of a job must follow one order, such as decoding its file or encoding its speech. On many cores, only
running several jobs at once keeps that from setting the pace. The threads are not the pool's, since a job
waits for tasks of its own there.
"""

import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from sonant.concurrency import pool
from sonant.jobs import Job

T = TypeVar("T")

_NEWS_SECONDS = 0.1
_JOBS_PER_THREAD = 2  # so that a thread whose job ends before an earlier one has another


class News(NamedTuple, Generic[T]):
    results: tuple[T, ...]
    """That of the next job in order, if it has ended."""
    positions: list[float]
    """How far each later job has come, in order."""


class _Lane(Generic[T]):
    def __init__(self, job: Job[object, T], threads: ThreadPoolExecutor, stopping: threading.Event) -> None:
        self.position = 0.0
        self.future = threads.submit(self._run, job, stopping)

    def _run(self, job: Job[object, T], stopping: threading.Event) -> T:
        with closing(job.steps()) as steps:
            for step in steps:
                if stopping.is_set():
                    raise CancelledError
                self.position = step.position
        return job.result()


def side_by_side(jobs: Iterable[Job[object, T]], most: int | None = None) -> Generator[News[T], None, None]:
    """News of the jobs, several times a second. Closing it waits until each has stopped at its next step.

    At most `most` run at once. Prepare their models first: Ctrl-C cannot stop a download on another thread.
    """
    count = min(pool.size(), most or pool.size())
    threads, stopping = ThreadPoolExecutor(count, "sonant-lane"), threading.Event()
    lanes = (_Lane(job, threads, stopping) for job in jobs)
    try:
        line = deque(islice(lanes, _JOBS_PER_THREAD * count))
        while line:
            has_ended = wait([line[0].future], _NEWS_SECONDS).done
            results = (line.popleft().future.result(),) if has_ended else ()
            yield News(results, [lane.position for lane in line])
            line.extend(islice(lanes, len(results)))
    finally:
        stopping.set()
        threads.shutdown(cancel_futures=True)
