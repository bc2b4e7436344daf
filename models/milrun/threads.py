"""How many cores a prediction may use."""

import ctypes
import math
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from milrun import buffers

CGROUP = Path("/sys/fs/cgroup")
# Each names the files that hold "quota period": version 2 of cgroups, then version 1.
QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def _sysctl(name: str) -> bytes:
    """Read one of macOS's kernel values. It is empty if the kernel has none of that name."""
    value, size = ctypes.create_string_buffer(64), ctypes.c_size_t(64)
    failed = ctypes.CDLL(None).sysctlbyname(name.encode(), value, ctypes.byref(size), None, ctypes.c_size_t())
    return b"" if failed else value.raw[: size.value]


def _fast_cores() -> int:
    """Count a Mac's cores, less the efficiency ones: a task on one would keep all the others waiting.

    The fast cores may fill two levels, as the "Super" and "Performance" cores of an M5 Pro do.
    """
    levels = [f"hw.perflevel{n}" for n in range(int.from_bytes(_sysctl("hw.nperflevels"), sys.byteorder))]
    fast = [level for level in levels if not _sysctl(f"{level}.name").startswith(b"Efficiency")]
    return sum(int.from_bytes(_sysctl(f"{level}.logicalcpu"), sys.byteorder) for level in fast)


def usable_cpus(cgroup: Path = CGROUP) -> int:
    """The CPUs that this process may run on, held to its container's quota."""
    if sys.platform == "darwin" and (cores := _fast_cores()):
        return cores
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in QUOTA_FILES:
        if (cgroup / names[0]).exists():
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
            if quota.isdigit():  # no quota is "max" or -1
                return min(cpus, math.ceil(int(quota) / int(period)))
    return cpus


_count = usable_cpus()
_predicting: list[int] = []


def thread_count() -> int:
    """The most threads that predictions keep busy."""
    return _count


def set_thread_count(count: int) -> None:
    """Override the count that follows from the CPUs."""
    global _count
    if count < 1:
        raise ValueError(f"The thread count must be 1 or more, not {count}.")
    _count = count


def share() -> int:
    """The threads that one prediction gets now: concurrent predictions split the cores."""
    return max(1, _count // max(1, len(_predicting)))


@contextmanager
def predicting() -> Iterator[None]:
    """Claim a share of the cores for one prediction, and trim the spare buffers afterwards."""
    _predicting.append(threading.get_ident())
    try:
        yield
    finally:
        _predicting.remove(threading.get_ident())
        buffers.trim()
