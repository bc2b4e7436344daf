"""Arrays for kernels to write: aligned to cache lines, and recycled, since fresh pages are slow."""

import math
import mmap
import sys
import threading
import weakref
from contextlib import suppress
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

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


_own = _Own()
_blocks: list[Floats] = []  # smallest first
_lock = threading.Lock()


def _pages(size: int) -> Floats:
    """Memory straight from the system, which gets it back: malloc would keep it, and a server would swell."""
    pages = mmap.mmap(-1, 4 * size, mmap.MAP_PRIVATE)
    if size >= HUGE_PAGES_FLOATS and hasattr(mmap, "MADV_HUGEPAGE"):
        with suppress(OSError):  # a kernel built without them
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.float32)


def _is_free(block: Floats) -> bool:
    # Every view refers to the memory's owner: here, only `block` and the call's argument do.
    return sys.getrefcount(block.base) == 2


def empty(*shape: int) -> Floats:
    """An aligned array, in the memory of one that nothing refers to any more if there is one that fits."""
    size = math.prod(shape)
    if size < SMALL_FLOATS:
        return np.empty(shape, np.float32)
    with _lock:
        block = next((each for each in _blocks if size <= len(each) <= 16 * size and _is_free(each)), None)
        if block is None:
            kept = [each for each in _blocks if len(each) > size or not _is_free(each)]
            block = _pages(size + size // 64)[:]  # slack, for the padded sibling that often follows
            _blocks[:] = sorted([*kept, block], key=len)
        return block[:size].reshape(shape)


def trim() -> None:
    """Forget the blocks beyond a fixed total. Those still in use live on with their users."""
    with _lock:
        if len(_blocks) > MOST_BLOCKS:  # callers are keeping their results
            _blocks[:] = filter(_is_free, _blocks)
        del _blocks[sum(total <= KEPT_FLOATS for total in accumulate(map(len, _blocks))) :]


def scratch(size: int) -> Floats:
    """This thread's working memory, good for one kernel call."""
    if _own.scratch.size < size:
        _own.scratch = _pages(size)
    return _own.scratch


def lasting(*shape: int) -> Floats:
    """An aligned array for weights, cut from a chunk large enough for huge pages."""
    size = -(-math.prod(shape) // LINE_FLOATS) * LINE_FLOATS
    owner = _own.chunk() if _own.chunk else None
    if owner is None or _own.chunk_used + size > len(owner):
        owner = _pages(max(CHUNK_FLOATS, size))
        _own.chunk, _own.chunk_used = weakref.ref(owner), 0
    start, _own.chunk_used = _own.chunk_used, _own.chunk_used + size
    return owner[start : start + math.prod(shape)].reshape(shape)
