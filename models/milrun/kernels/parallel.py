"""Run a kernel on several cores: the caller starts at once, and helpers join as they wake.

Each thread has a seat, which holds a run of the tasks. So a core mostly reads the rows that it wrote in the
kernel before, and moving rows between cores can cost as much as computing them. A thread that has finished
its own takes tasks from the far end of the others' runs.
"""

import os
import sys
import threading
from queue import SimpleQueue
from typing import Any

import numpy as np
from llvmlite import ir

from milrun import buffers, threads
from milrun.kernels import processor
from milrun.kernels.emit import I32, call
from milrun.kernels.jit import Job, Kernel
from milrun.kernels.language import Kind, inline, instruction, subroutine
from milrun.sizes import steps

# A seat's fields. Seat 0 is the caller's. The last three let helpers stay awake for the next job.
SEAT, SEATS, TASKS, CLAIMED, DONE, BELL, RINGS, PATIENCE = range(8)
SEAT_FIELDS = 16  # so that no two seats share a cache line
FROM_BACK = 1 << 32  # CLAIMED counts the tasks taken from a run's front and, in these units, from its back
PATIENCE_SPINS = 1000  # a few tenths of a millisecond: the Python between two kernels
BLOCK_FLOATS = 1 << 16
IDLES_PER_SPIN = 12  # about as long as a system call
SHORT_JOB_TASKS = 32  # a waiting helper holds its job's buffers, which is not worth it for large ones

_INT = Kind.INT
_PADDING = (0,) * (SEAT_FIELDS - PATIENCE - 1)
_bell = np.zeros(1, np.int64)  # counts the shared jobs that have begun
_BELL_ADDRESS = _bell.ctypes.data


@instruction(_INT, _INT, _INT)
def _add(builder: Any, address: Any, amount: Any) -> Any:
    return builder.atomic_rmw("add", builder.inttoptr(address, amount.type.as_pointer()), amount, "acq_rel")


@instruction(_INT, _INT)
def _peek(builder: Any, address: Any) -> Any:
    return builder.load_atomic(builder.inttoptr(address, address.type.as_pointer()), "acquire", 8)


@instruction(Kind.VOID)
def _give_way(builder: Any) -> None:
    """Wait a moment. On Darwin it idles, since sched_yield there lowers the thread's priority."""
    if sys.platform != "darwin":
        call(builder, "sched_yield", I32)
        return
    on_x86 = processor.TRIPLE.startswith("x86")
    name, *arguments = ("llvm.x86.sse2.pause",) if on_x86 else ("llvm.aarch64.isb", I32(15))
    for _ in range(IDLES_PER_SPIN):
        call(builder, name, ir.VoidType(), *arguments)


@inline
def _field(job: Job, seat: int, index: int) -> int:
    return job.ctypes.data + 8 * (SEAT_FIELDS * (seat - int(job[SEAT])) + index)


@inline
def _done(job: Job) -> int:
    done = 0
    for seat in range(job[SEATS]):
        done += _peek(_field(job, seat, DONE))
    return done


@subroutine
def _claim(job: Job) -> int:
    for distance in range(job[SEATS]):
        seat = (job[SEAT] + distance) % job[SEATS]
        begin, end = job[TASKS] * seat // job[SEATS], job[TASKS] * (seat + 1) // job[SEATS]
        claimed: int = _add(_field(job, seat, CLAIMED), FROM_BACK if distance else 1)
        front, back = claimed % FROM_BACK, claimed // FROM_BACK
        if front + back < end - begin:
            return int(end - 1 - back if distance else begin + front)
    if job[SEAT] == 0:
        while _done(job) < job[TASKS]:
            _give_way()
    else:
        # Back in Python now, a helper would contend for the GIL and then sleep, and waking is slow.
        # The bell rings when the caller is in its next kernel, and has let go of the GIL.
        for _ in range(job[PATIENCE]):
            if _peek(job[BELL]) > job[RINGS]:
                break
            _give_way()
    return -1


@inline
def first_task(job: Job) -> int:
    """Claim a task, or give -1 if none is left. The caller gets that only once all are done."""
    if job[BELL] and job[SEAT] == 0:
        _add(job[BELL], 1)
    return _claim(job)


@inline
def next_task(job: Job) -> int:
    _add(_field(job, job[SEAT], DONE), 1)
    return _claim(job)


class _Helpers:
    def __init__(self) -> None:
        self.calls: SimpleQueue[tuple[Any, ...]] = SimpleQueue()
        self.count = 0
        self.hiring = threading.Lock()

    def invite(self, *invitation: Any) -> None:
        with self.hiring:
            while self.count < threads.thread_count() - 1:
                threading.Thread(target=self._serve, name="milrun", daemon=True).start()
                self.count += 1
        self.calls.put(invitation)

    def _serve(self) -> None:
        try:
            while True:
                _work(*self.calls.get())
        finally:  # the caller meets the same error; the next job hires a replacement
            with self.hiring:
                self.count -= 1


def _work(kernel: Kernel, job: Job, scratch_floats: int, arguments: tuple[Any, ...]) -> None:
    kernel(job, buffers.scratch(scratch_floats), *arguments)


_helpers = _Helpers()
os.register_at_fork(after_in_child=lambda: _Helpers.__init__(_helpers))


def block_rows(width: int) -> int:
    """The rows in one task of a kernel that only streams through memory."""
    return steps(BLOCK_FLOATS, width)


def run(kernel: Kernel, tasks: int, scratch_floats: int, *arguments: Any) -> None:
    """Call `kernel(job, scratch, *arguments)` on this prediction's cores, until its tasks are done."""
    seats = max(1, min(tasks, threads.share()))
    bell, patience = _BELL_ADDRESS if seats > 1 else 0, PATIENCE_SPINS if tasks <= SHORT_JOB_TASKS else 0
    fields = seats, tasks, 0, 0, bell, _bell.item() + 1, patience, *_PADDING
    job = np.array([(seat, *fields) for seat in range(seats)], np.int64)
    for seat in range(1, seats):
        _helpers.invite(kernel, job[seat], scratch_floats, arguments)
    _work(kernel, job[0], scratch_floats, arguments)
