"""Arrays for kernels to write: aligned to cache lines, and recycled, since fresh pages are slow."""

import math
import mmap
import threading
import weakref
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from milrun.sizes import steps

Floats = NDArray[np.float32]

LINE_FLOATS = 16
PAGE_FLOATS = mmap.PAGESIZE // 4
SMALL_FLOATS = 1 << 14  # malloc recycles these well by itself
HUGE_PAGES_FLOATS = 1 << 20
CHUNK_FLOATS = 1 << 24  # pages that are never written cost nothing
ARENA_FLOATS = 96 << 20  # the most that is kept between predictions: enough for a vocoder's half minute
MEDIUM_FLOATS = 1 << 19
MOST_LOANS = 64
SHED_EVERY_PREDICTIONS = 100  # so that one busy moment does not set a server's size for good


def _pages(size: int) -> mmap.mmap:
    """Memory straight from the system, which gets it back: malloc would keep it, and a server would swell."""
    pages = mmap.mmap(-1, 4 * size, mmap.MAP_PRIVATE)
    if size >= HUGE_PAGES_FLOATS and hasattr(mmap, "MADV_HUGEPAGE"):
        with suppress(OSError):  # a kernel built without them
            pages.madvise(mmap.MADV_HUGEPAGE)
    return pages


def _floats(size: int) -> Floats:
    return np.frombuffer(_pages(size), np.float32)


class _Loan(NamedTuple):
    begin: int
    end: int
    array: weakref.ref[Floats]  # every view of the array keeps it alive


class _Arena:
    """Lends the lowest range that is free, so it touches few more pages than are needed at once."""

    def __init__(self, size: int) -> None:
        self.size, self._pages = size, _pages(size)
        self._loans: list[_Loan] = []
        self._far_end = _whole_pages(size * 31 // 32)
        self._reached = self._predictions = 0  # since the last shedding

    def loans(self) -> list[_Loan]:
        self._loans = [loan for loan in self._loans if loan.array() is not None]
        return self._loans

    def lend(self, size: int) -> Floats | None:
        """Small arrays keep to the far end, or one would split the gap that a large one has left."""
        array = self._lend(size, self._far_end) if size < MEDIUM_FLOATS else None
        return self._lend(size, 0) if array is None else array

    def _lend(self, size: int, begin: int) -> Floats | None:
        index = 0
        for loan in self.loans():
            if begin + size <= loan.begin:
                break
            begin, index = max(begin, loan.end), index + 1
        if begin + size > self.size:
            return None
        array = np.frombuffer(self._pages, np.float32, size, 4 * begin)
        self._loans.insert(index, _Loan(begin, begin + _whole_pages(size), weakref.ref(array)))
        if begin < self._far_end:
            self._reached = max(self._reached, self._loans[index].end)
        return array

    def shed(self) -> None:
        """Called after each prediction. Now and then it gives back the pages that none has lately reached."""
        self._predictions += 1
        if self._predictions == SHED_EVERY_PREDICTIONS:
            begin = max([self._reached, *(loan.end for loan in self.loans() if loan.begin < self._far_end)])
            if begin < self._far_end:
                self._pages.madvise(mmap.MADV_DONTNEED, 4 * begin, 4 * (self._far_end - begin))
            self._reached = self._predictions = 0

    def release(self) -> None:
        """Give the free pages back. The others go with the last array on loan."""
        loans = self.loans()
        begins, ends = [0, *(loan.end for loan in loans)], [*(loan.begin for loan in loans), self.size]
        for begin, end in zip(begins, ends, strict=True):
            if begin < end:
                self._pages.madvise(mmap.MADV_DONTNEED, 4 * begin, 4 * (end - begin))


class _Own(threading.local):
    def __init__(self) -> None:
        self.scratch = np.empty(0, np.float32)
        self.chunk: weakref.ref[Floats] | None = None
        self.chunk_used = 0


_own = _Own()
_arenas: list[_Arena] = []
_lock = threading.Lock()


def _whole_pages(size: int) -> int:
    return steps(size, PAGE_FLOATS) * PAGE_FLOATS


def empty(*shape: int) -> Floats:
    """An aligned array, in memory that nothing refers to any more if there is enough of it."""
    size = math.prod(shape)
    if size < SMALL_FLOATS:
        return np.empty(shape, np.float32)
    with _lock:
        while True:
            for arena in _arenas:
                if (array := arena.lend(size)) is not None:
                    return array.reshape(shape)
            _arenas.append(_Arena(max(ARENA_FLOATS, _whole_pages(size))))


def trim() -> None:
    """Keep one arena of the usual size, unless callers are filling it with results that they keep."""
    with _lock:
        kept = [each for each in _arenas if each.size == ARENA_FLOATS and len(each.loans()) <= MOST_LOANS][:1]
        for arena in _arenas:
            if arena in kept:
                arena.shed()
            else:
                arena.release()
        _arenas[:] = kept


def scratch(size: int) -> Floats:
    """This thread's working memory, good for one kernel call."""
    if _own.scratch.size < size:
        _own.scratch = _floats(size)
    return _own.scratch


def lasting(*shape: int) -> Floats:
    """An aligned array for weights, cut from a chunk large enough for huge pages."""
    size = steps(math.prod(shape), LINE_FLOATS) * LINE_FLOATS
    owner = _own.chunk() if _own.chunk else None
    if owner is None or _own.chunk_used + size > len(owner):
        owner = _floats(max(CHUNK_FLOATS, size))
        _own.chunk, _own.chunk_used = weakref.ref(owner), 0
    start, _own.chunk_used = _own.chunk_used, _own.chunk_used + size
    return owner[start : start + math.prod(shape)].reshape(shape)
