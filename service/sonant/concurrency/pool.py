"""The one thread pool in which every job of this process works ahead of its caller.

It has a thread for each of milrun's, however many jobs there are. A task that somebody is waiting for runs
before those that were only started early, so a short job does not queue behind the long ones' look-ahead.
"""

import math
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class _Task(Future[T]):
    def __init__(self, pool: "_Pool", early_limit: float) -> None:
        super().__init__()
        self._pool = pool
        self.early_limit = early_limit
        self.is_awaited = False

    def result(self, timeout: float | None = None) -> T:
        self.is_awaited = True
        if not (self.running() or self.done()):
            self._pool.wake()
        return super().result(timeout)


class _Pool:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._executor = ThreadPoolExecutor(threads, thread_name_prefix="sonant-pool")
        self._queued: dict[_Task[Any], Callable[[], Any]] = {}
        self._running: set[_Task[Any]] = set()
        self._lock = threading.Lock()

    def submit(self, call: Callable[[], T], early_limit: float) -> Future[T]:
        task: _Task[T] = _Task(self, early_limit)
        with self._lock:
            self._queued[task] = call
        self.wake()
        return task

    def wake(self) -> None:
        """Have an idle thread look at the queue. A busy one looks when its task ends."""
        with self._lock:
            if len(self._running) < self._threads:
                self._executor.submit(self._work)

    def _work(self) -> None:
        while self._run_next():
            pass

    def _run_next(self) -> bool:
        with self._lock:
            ready = [
                each for each in self._queued if each.is_awaited or len(self._running) < each.early_limit
            ]
            if not ready:
                return False
            task = max(ready, key=lambda each: each.is_awaited)  # of equals, the oldest
            call = self._queued.pop(task)
            self._running.add(task)
        if task.set_running_or_notify_cancel():
            try:
                task.set_result(call())
            except BaseException as error:  # noqa: BLE001 - it is raised to whoever asks for the result
                task.set_exception(error)
        with self._lock:
            self._running.remove(task)
        return True


_pool_of = lru_cache(maxsize=1)(_Pool)
os.register_at_fork(after_in_child=_pool_of.cache_clear)  # a forked child has none of its parent's threads


def size() -> int:
    """How many tasks can run at once."""
    import milrun

    return milrun.thread_count()


def submit(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Future[T]:
    """Start `function` in the pool. It must not wait for another task, which may never get a thread."""
    return _pool_of(size()).submit(partial(function, *args, **kwargs), math.inf)


def submit_large(call: Callable[[], T], at_once: int) -> Future[T]:
    """Like `submit`, for a task that takes much memory.

    Until it is waited for, it starts only while fewer than `at_once` tasks are running. So a server's memory
    follows its workers, and not its cores or its clients.
    """
    return _pool_of(size()).submit(call, at_once)
