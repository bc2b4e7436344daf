"""Arrays for kernels to write: aligned to cache lines, and recycled, since fresh pages are slow."""

import math
import mmap
import threading
import weakref
from contextlib import suppress
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from milrun.sizes import steps

Floats = NDArray[np.float32]

LINE_FLOATS = 16
SMALL_FLOATS = 1 << 14  # malloc recycles these well by itself
HUGE_PAGES_FLOATS = 1 << 20
CHUNK_FLOATS = 1 << 24  # pages that are never written cost nothing
MOST_BLOCKS = 64
KEPT_FLOATS = 40 << 20  # between predictions, whatever sizes were seen


class _Own(threading.local):
    def __init__(self) -> None:
        self.scratch = np.empty(0, np.float32)
        self.chunk: weakref.ref[Floats] | None = None
        self.chunk_used = 0


def _pages(size: int) -> mmap.mmap:
    """Memory straight from the system, which gets it back: malloc would keep it, and a server would swell."""
    pages = mmap.mmap(-1, 4 * size, mmap.MAP_PRIVATE)
    if size >= HUGE_PAGES_FLOATS and hasattr(mmap, "MADV_HUGEPAGE"):
        with suppress(OSError):  # a kernel built without them
            pages.madvise(mmap.MADV_HUGEPAGE)
    return pages


def _floats(pages: mmap.mmap) -> Floats:
    return np.frombuffer(pages, np.float32)


class _Block:
    """Memory that is lent as one array at a time. Every view keeps that array alive."""

    def __init__(self, size: int) -> None:
        self.size, self._pages = size, _pages(size)
        self._lent: weakref.ref[Floats] | None = None

    def is_free(self) -> bool:
        return self._lent is None or self._lent() is None

    def lend(self) -> Floats:
        array = _floats(self._pages)
        self._lent = weakref.ref(array)
        return array


_own = _Own()
_blocks: list[_Block] = []  # smallest first
_lock = threading.Lock()


def empty(*shape: int) -> Floats:
    """An aligned array, in the memory of one that nothing refers to any more if there is one that fits."""
    size = math.prod(shape)
    if size < SMALL_FLOATS:
        return np.empty(shape, np.float32)
    with _lock:
        block = next((each for each in _blocks if size <= each.size <= 16 * size and each.is_free()), None)
        if block is None:
            kept = [each for each in _blocks if each.size > size or not each.is_free()]
            block = _Block(size + size // 64)  # slack, for the padded sibling that often follows
            _blocks[:] = sorted([*kept, block], key=lambda each: each.size)
        return block.lend()[:size].reshape(shape)


def trim() -> None:
    """Forget the blocks beyond a fixed total. Those still in use live on with their users."""
    with _lock:
        if len(_blocks) > MOST_BLOCKS:  # callers are keeping their results
            _blocks[:] = filter(_Block.is_free, _blocks)
        del _blocks[sum(total <= KEPT_FLOATS for total in accumulate(each.size for each in _blocks)) :]


def scratch(size: int) -> Floats:
    """This thread's working memory, good for one kernel call."""
    if _own.scratch.size < size:
        _own.scratch = _floats(_pages(size))
    return _own.scratch


def lasting(*shape: int) -> Floats:
    """An aligned array for weights, cut from a chunk large enough for huge pages."""
    size = steps(math.prod(shape), LINE_FLOATS) * LINE_FLOATS
    owner = _own.chunk() if _own.chunk else None
    if owner is None or _own.chunk_used + size > len(owner):
        owner = _floats(_pages(max(CHUNK_FLOATS, size)))
        _own.chunk, _own.chunk_used = weakref.ref(owner), 0
    start, _own.chunk_used = _own.chunk_used, _own.chunk_used + size
    return owner[start : start + math.prod(shape)].reshape(shape)
