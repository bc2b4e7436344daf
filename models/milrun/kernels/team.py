"""Run a kernel on several cores: the caller starts at once, and helpers claim tasks as they arrive."""

import os
import threading
from queue import SimpleQueue
from typing import Any

import numpy as np
from numba import types

from milrun import threads
from milrun.kernels import buffers
from milrun.kernels.jit import Ints1, Kernel, inline
from milrun.kernels.simd import I32, call, instruction, pointer

TASKS, CLAIMED, DONE = range(3)  # the counters of a job


@instruction(types.int32, pointer, types.int64, types.int32)
def _add(builder: Any, counters: Any, index: Any, amount: Any) -> Any:
    return builder.atomic_rmw("add", builder.gep(counters, [index]), amount, "acq_rel")


@instruction(types.void)
def _give_way(builder: Any) -> None:
    call(builder, "sched_yield", I32)


@inline
def first_task(job: Ints1) -> int:
    """Claim a task. When none is left, wait for the other threads to finish theirs, and give -1."""
    task: int = _add(job, CLAIMED, 1)
    if task < job[TASKS]:
        return task
    while _add(job, DONE, 0) < job[TASKS]:
        _give_way()
    return -1


@inline
def next_task(job: Ints1) -> int:
    _add(job, DONE, 1)
    return first_task(job)


class _Helpers:
    def __init__(self) -> None:
        self.calls: SimpleQueue[tuple[Any, ...]] = SimpleQueue()
        self.count = 0
        self.hiring = threading.Lock()

    def invite(self, count: int, *invitation: Any) -> None:
        with self.hiring:
            while self.count < threads.thread_count() - 1:
                threading.Thread(target=self._serve, name="milrun", daemon=True).start()
                self.count += 1
        for _ in range(count):
            self.calls.put(invitation)

    def _serve(self) -> None:
        while True:
            _work(*self.calls.get())


def _work(kernel: Kernel, job: Ints1, scratch_floats: int, arguments: tuple[Any, ...]) -> None:
    kernel(job, buffers.scratch(scratch_floats), *arguments)


_helpers = _Helpers()
os.register_at_fork(after_in_child=lambda: _Helpers.__init__(_helpers))


def run(kernel: Kernel, tasks: int, scratch_floats: int, *arguments: Any) -> None:
    """Call `kernel(job, scratch, *arguments)` on this prediction's cores, until its tasks are done."""
    job = np.array((tasks, 0, 0), np.int32)
    if (helpers := min(tasks, threads.share()) - 1) > 0:
        _helpers.invite(helpers, kernel, job, scratch_floats, arguments)
    _work(kernel, job, scratch_floats, arguments)
