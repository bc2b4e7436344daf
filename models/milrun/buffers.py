"""Allocates kernels' arrays, aligned to cache lines. Memory is reused, since fresh pages are slow."""

import ctypes
import math
import mmap
import threading
import weakref
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from milrun.sizes import ceil_div

Floats = NDArray[np.float32]

LINE_FLOATS = 16
PAGE_FLOATS = mmap.PAGESIZE // 4
SMALL_FLOATS = 1 << 14  # malloc recycles these well by itself
HUGE_PAGES_FLOATS = 1 << 20
CHUNK_FLOATS = 1 << 24  # pages that are never written cost nothing
ARENA_FLOATS = 96 << 20  # the most that is kept between predictions: enough for a vocoder's half minute
MEDIUM_FLOATS = 1 << 19
MOST_ALLOCATIONS = 64
RELEASE_EVERY_PREDICTIONS = 100  # so that one busy moment does not set a server's size for good

_MAP_FIXED = 0x10  # on Linux and macOS; the mmap module does not name it
_mmap = ctypes.CDLL(None).mmap
_mmap.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_int64
_mmap.restype = ctypes.c_void_p


def _pages(size: int) -> mmap.mmap:
    """Map memory for `size` floats. Unlike malloc's, it goes back to the system when it is freed."""
    pages = mmap.mmap(-1, 4 * size, mmap.MAP_PRIVATE)
    _prefer_huge_pages(pages)
    return pages


def _prefer_huge_pages(pages: mmap.mmap) -> None:
    if len(pages) >= 4 * HUGE_PAGES_FLOATS and hasattr(mmap, "MADV_HUGEPAGE"):
        with suppress(OSError):  # a kernel built without them
            pages.madvise(mmap.MADV_HUGEPAGE)


def _give_back(pages: mmap.mmap, begin: int, end: int) -> None:
    """Free a range of floats by mapping fresh pages over it. On macOS, MADV_DONTNEED frees none."""
    address = np.frombuffer(pages, np.float32)[begin:].ctypes.data
    access, flags = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | mmap.MAP_ANON | _MAP_FIXED
    if _mmap(address, 4 * (end - begin), access, flags, -1, 0) != address:
        raise MemoryError("The system would not map fresh pages.")
    _prefer_huge_pages(pages)


def _floats(size: int) -> Floats:
    return np.frombuffer(_pages(size), np.float32)


class _Allocation(NamedTuple):
    begin: int
    end: int
    array: weakref.ref[Floats]  # every view of the array keeps it alive


class _Arena:
    """A first-fit allocator over one mapping, so it touches few more pages than are needed at once."""

    def __init__(self, size: int) -> None:
        self.size, self._pages = size, _pages(size)
        self._allocations: list[_Allocation] = []
        self._far_end = _whole_pages(size * 31 // 32)
        self._reached = self._predictions = 0  # since idle pages were last released

    def allocations(self) -> list[_Allocation]:
        self._allocations = [allocation for allocation in self._allocations if allocation.array() is not None]
        return self._allocations

    def allocate(self, size: int) -> Floats | None:
        """Allocate `size` floats, or return None. Small arrays go at the far end, to limit fragmentation."""
        array = self._allocate(size, self._far_end) if size < MEDIUM_FLOATS else None
        return self._allocate(size, 0) if array is None else array

    def _allocate(self, size: int, begin: int) -> Floats | None:
        index = 0
        for allocation in self.allocations():
            if begin + size <= allocation.begin:
                break
            begin, index = max(begin, allocation.end), index + 1
        if begin + size > self.size:
            return None
        array = np.frombuffer(self._pages, np.float32, size, 4 * begin)
        self._allocations.insert(index, _Allocation(begin, begin + _whole_pages(size), weakref.ref(array)))
        if begin < self._far_end:
            self._reached = max(self._reached, self._allocations[index].end)
        return array

    def release_idle_pages(self) -> None:
        """Count a prediction, and now and then release the pages that recent predictions did not use."""
        self._predictions += 1
        if self._predictions == RELEASE_EVERY_PREDICTIONS:
            begin = max(
                [
                    self._reached,
                    *(
                        allocation.end
                        for allocation in self.allocations()
                        if allocation.begin < self._far_end
                    ),
                ]
            )
            if begin < self._far_end:
                _give_back(self._pages, begin, self._far_end)
            self._reached = self._predictions = 0

    def release(self) -> None:
        """Return the free pages to the system. The rest are freed with the last array that uses them."""
        allocations = self.allocations()
        begins, ends = (
            [0, *(allocation.end for allocation in allocations)],
            [*(allocation.begin for allocation in allocations), self.size],
        )
        for begin, end in zip(begins, ends, strict=True):
            if begin < end:
                _give_back(self._pages, begin, end)


class _ThreadBuffers(threading.local):
    def __init__(self) -> None:
        self.scratch = np.empty(0, np.float32)
        self.chunk: weakref.ref[Floats] | None = None
        self.chunk_used = 0


_thread_buffers = _ThreadBuffers()
_arenas: list[_Arena] = []
_lock = threading.Lock()


def _whole_pages(size: int) -> int:
    return ceil_div(size, PAGE_FLOATS) * PAGE_FLOATS


def empty(*shape: int) -> Floats:
    """Return an uninitialised, aligned array, reusing freed memory where possible."""
    size = math.prod(shape)
    if size < SMALL_FLOATS:
        return np.empty(shape, np.float32)
    with _lock:
        while True:
            for arena in _arenas:
                if (array := arena.allocate(size)) is not None:
                    return array.reshape(shape)
            _arenas.append(_Arena(max(ARENA_FLOATS, _whole_pages(size))))


def trim() -> None:
    """Keep one arena of the usual size, unless callers are filling it with results that they keep."""
    with _lock:
        kept = [
            each
            for each in _arenas
            if each.size == ARENA_FLOATS and len(each.allocations()) <= MOST_ALLOCATIONS
        ][:1]
        for arena in _arenas:
            if arena in kept:
                arena.release_idle_pages()
            else:
                arena.release()
        _arenas[:] = kept


def scratch(size: int) -> Floats:
    """Return this thread's scratch memory, which is valid for one kernel call."""
    if _thread_buffers.scratch.size < size:
        _thread_buffers.scratch = _floats(size)
    return _thread_buffers.scratch


def weight_array(*shape: int) -> Floats:
    """An aligned array for weights, cut from a chunk large enough for huge pages."""
    size = ceil_div(math.prod(shape), LINE_FLOATS) * LINE_FLOATS
    owner = _thread_buffers.chunk() if _thread_buffers.chunk else None
    if owner is None or _thread_buffers.chunk_used + size > len(owner):
        owner = _floats(max(CHUNK_FLOATS, size))
        _thread_buffers.chunk, _thread_buffers.chunk_used = weakref.ref(owner), 0
    start, _thread_buffers.chunk_used = _thread_buffers.chunk_used, _thread_buffers.chunk_used + size
    return owner[start : start + math.prod(shape)].reshape(shape)
