"""Runs a kernel on several cores: the caller starts at once, and helper threads join as they wake.

Each thread has a slot with a contiguous range of the tasks, so a core mostly reads the rows that it wrote in
the previous kernel. Moving rows between cores can cost as much as computing them. A thread that finishes its
own range steals tasks from the far end of the others'.
"""

import os
import sys
import threading
from functools import lru_cache
from queue import SimpleQueue
from typing import Any

import numpy as np
from llvmlite import ir

from milrun import buffers, threads
from milrun.kernels.emit import I32, call
from milrun.kernels.jit import Job, Kernel
from milrun.kernels.language import Kind, inline, instruction, subroutine
from milrun.kernels.processor import PROCESSOR
from milrun.sizes import ceil_div

# The fields of a thread's slot. Slot 0 is the caller's. The last three let helpers spin until the next job.
SLOT, SLOTS, TASKS, CLAIMED, DONE, JOB_COUNTER, JOB_NUMBER, SPIN_LIMIT = range(8)
SLOT_FIELDS = 16  # so that no two slots share a cache line
FROM_BACK = 1 << 32  # CLAIMED counts the tasks taken from a run's front and, in these units, from its back
HELPER_SPINS = 1000  # a few tenths of a millisecond: the Python between two kernels
BLOCK_FLOATS = 1 << 16
IDLES_PER_SPIN = 12  # about as long as a system call
SHORT_JOB_TASKS = 32  # a waiting helper holds its job's buffers, which is not worth it for large ones

_INT = Kind.INT
_PADDING = (0,) * (SLOT_FIELDS - SPIN_LIMIT - 1)
_job_counter = np.zeros(1, np.int64)  # counts the shared jobs that have begun
_JOB_COUNTER_ADDRESS = _job_counter.ctypes.data


@instruction(_INT, _INT, _INT)
def _add(builder: Any, address: Any, amount: Any) -> Any:
    return builder.atomic_rmw("add", builder.inttoptr(address, amount.type.as_pointer()), amount, "acq_rel")


@instruction(_INT, _INT)
def _atomic_load(builder: Any, address: Any) -> Any:
    return builder.load_atomic(builder.inttoptr(address, address.type.as_pointer()), "acquire", 8)


@instruction(Kind.VOID)
def _yield_cpu(builder: Any) -> None:
    """Wait a moment. On Darwin it idles, since sched_yield there lowers the thread's priority."""
    if sys.platform != "darwin":
        call(builder, "sched_yield", I32)
        return
    name, *arguments = ("llvm.x86.sse2.pause",) if PROCESSOR.is_x86 else ("llvm.aarch64.isb", I32(15))
    for _ in range(IDLES_PER_SPIN):
        call(builder, name, ir.VoidType(), *arguments)


@inline
def _field(job: Job, slot: int, index: int) -> int:
    return job.ctypes.data + 8 * (SLOT_FIELDS * (slot - int(job[SLOT])) + index)


@inline
def _done(job: Job) -> int:
    done = 0
    for slot in range(job[SLOTS]):
        done += _atomic_load(_field(job, slot, DONE))
    return done


@subroutine
def _claim(job: Job) -> int:
    for distance in range(job[SLOTS]):
        slot = (job[SLOT] + distance) % job[SLOTS]
        begin, end = job[TASKS] * slot // job[SLOTS], job[TASKS] * (slot + 1) // job[SLOTS]
        claimed: int = _add(_field(job, slot, CLAIMED), FROM_BACK if distance else 1)
        front, back = claimed % FROM_BACK, claimed // FROM_BACK
        if front + back < end - begin:
            return int(end - 1 - back if distance else begin + front)
    if job[SLOT] == 0:
        while _done(job) < job[TASKS]:
            _yield_cpu()
    else:
        # Back in Python now, a helper would contend for the GIL and then sleep, and waking is slow.
        # The counter rises when the caller is in its next kernel, and has released the GIL.
        for _ in range(job[SPIN_LIMIT]):
            if _atomic_load(job[JOB_COUNTER]) > job[JOB_NUMBER]:
                break
            _yield_cpu()
    return -1


@inline
def first_task(job: Job) -> int:
    """Claim a task, or give -1 if none is left. The caller gets that only once all are done."""
    if job[JOB_COUNTER] and job[SLOT] == 0:
        _add(job[JOB_COUNTER], 1)
    return _claim(job)


@inline
def next_task(job: Job) -> int:
    _add(_field(job, job[SLOT], DONE), 1)
    return _claim(job)


class _Helpers:
    def __init__(self) -> None:
        self.calls: SimpleQueue[tuple[Any, ...]] = SimpleQueue()
        self.count = 0
        self.starting = threading.Lock()

    def submit(self, *work: Any) -> None:
        with self.starting:
            while self.count < threads.thread_count() - 1:
                threading.Thread(target=self._serve, name="milrun", daemon=True).start()
                self.count += 1
        self.calls.put(work)

    def _serve(self) -> None:
        try:
            while True:
                _work(*self.calls.get())  # a function, so that no argument outlives its job
        finally:  # the caller meets the same error; the next job starts a replacement
            with self.starting:
                self.count -= 1


def _work(kernel: Kernel, job: Job, scratch_floats: int, arguments: tuple[Any, ...]) -> None:
    kernel(job, buffers.scratch(scratch_floats), *arguments)


_helpers = _Helpers()
os.register_at_fork(after_in_child=lambda: _Helpers.__init__(_helpers))


def block_rows(width: int) -> int:
    """The rows in one task of a kernel that only streams through memory."""
    return ceil_div(BLOCK_FLOATS, width)


def run(kernel: Kernel, tasks: int, scratch_floats: int, *arguments: Any) -> None:
    """Call `kernel(job, scratch, *arguments)` on this prediction's cores, until its tasks are done."""
    slots = max(1, min(tasks, threads.share()))
    job = _new_job(slots, tasks).copy()
    if slots > 1:
        job[:, JOB_NUMBER] = _job_counter.item() + 1
        for slot in range(1, slots):
            _helpers.submit(kernel, job[slot], scratch_floats, arguments)
    kernel(job[0], buffers.scratch(scratch_floats), *arguments)


@lru_cache(1024)
def _new_job(slots: int, tasks: int) -> Job:
    counter = _JOB_COUNTER_ADDRESS if slots > 1 else 0
    fields = slots, tasks, 0, 0, counter, 0, HELPER_SPINS if tasks <= SHORT_JOB_TASKS else 0, *_PADDING
    return np.array([(slot, *fields) for slot in range(slots)], np.int64)
