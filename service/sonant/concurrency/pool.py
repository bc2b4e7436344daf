"""The one thread pool in which every job of this process works ahead of its caller.

It has a thread for each of milrun's, however many jobs there are. A task that somebody is waiting for runs
before those that were only started early, so a short job does not queue behind the long ones' look-ahead.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class _Task(Future[T]):
    is_awaited = False

    def result(self, timeout: float | None = None) -> T:
        self.is_awaited = True
        return super().result(timeout)


class _Pool:
    def __init__(self, threads: int) -> None:
        self._executor = ThreadPoolExecutor(threads, thread_name_prefix="sonant-pool")
        self._queued: dict[_Task[Any], Callable[[], Any]] = {}
        self._lock = threading.Lock()

    def submit(self, call: Callable[[], T]) -> Future[T]:
        task: _Task[T] = _Task()
        with self._lock:
            # In this order, a Ctrl-C in between leaves a spare run, and never a task that has none.
            self._executor.submit(self._run_next)
            self._queued[task] = call
        return task

    def _run_next(self) -> None:
        with self._lock:
            if not self._queued:
                return
            task = max(self._queued, key=lambda each: each.is_awaited)  # of equals, the oldest
            call = self._queued.pop(task)
        if task.set_running_or_notify_cancel():
            try:
                task.set_result(call())
            except BaseException as error:  # noqa: BLE001 - it is raised to whoever asks for the result
                task.set_exception(error)


_pool_of = lru_cache(maxsize=1)(_Pool)
os.register_at_fork(after_in_child=_pool_of.cache_clear)  # a forked child has none of its parent's threads


def size() -> int:
    """How many tasks can run at once."""
    import milrun

    return milrun.thread_count()


def submit(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Future[T]:
    """Start `function` in the pool. It must not wait for another task, which may never get a thread."""
    return _pool_of(size()).submit(partial(function, *args, **kwargs))
