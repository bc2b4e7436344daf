"""Arrays for kernels to write: aligned to cache lines, and recycled, since fresh pages are slow."""

import math
import sys
import threading
import weakref
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

LINE_FLOATS = 16
SMALL_FLOATS = 1 << 14  # malloc recycles these well by itself
CHUNK_FLOATS = 1 << 24  # pages that are never written cost nothing
KEPT_FLOATS = 1 << 22  # what a thread holds on to between predictions


class _Store(threading.local):
    def __init__(self) -> None:
        self.blocks: list[Floats] = []
        self.scratch = np.empty(0, np.float32)
        self.chunk: weakref.ref[Floats] | None = None
        self.chunk_used = 0


_store = _Store()


def _first_line(block: Floats) -> int:
    return -(block.ctypes.data // block.itemsize) % LINE_FLOATS


def aligned(*shape: int) -> Floats:
    """A new array that starts on a cache line."""
    size = math.prod(shape)
    block = np.empty(size + LINE_FLOATS, np.float32)
    start = _first_line(block)
    return block[start : start + size].reshape(shape)


def lasting(*shape: int) -> Floats:
    """An aligned array for weights, cut from a chunk large enough for NumPy to ask for huge pages."""
    size = -(-math.prod(shape) // LINE_FLOATS) * LINE_FLOATS
    owner = _store.chunk() if _store.chunk else None
    if owner is None or _store.chunk_used + size > len(owner):
        owner = np.empty(max(CHUNK_FLOATS, size + LINE_FLOATS), np.float32)
        _store.chunk, _store.chunk_used = weakref.ref(owner), _first_line(owner)
    start, _store.chunk_used = _store.chunk_used, _store.chunk_used + size
    return owner[start : start + math.prod(shape)].reshape(shape)


def _is_free(block: Floats) -> bool:
    # Every view refers to the memory's owner: here, only `block` and the call's argument do.
    return sys.getrefcount(block.base) == 2


def empty(*shape: int) -> Floats:
    """An aligned array, in the memory of one that nothing refers to any more if there is one that fits."""
    size = math.prod(shape)
    if size < SMALL_FLOATS:
        return np.empty(shape, np.float32)
    fitting = [block for block in _store.blocks if size <= block.size <= 4 * size and _is_free(block)]
    if fitting:
        block = min(fitting, key=len)
    else:
        _store.blocks = _spares() + [block for block in _store.blocks if not _is_free(block)]
        block = aligned(size + size // 64)  # slack, for the padded sibling that often follows
        _store.blocks.append(block)
    return block[:size].reshape(shape)


def _spares() -> list[Floats]:
    """The free blocks worth keeping: a fixed total, so that nothing grows with the sizes seen."""
    free = sorted(filter(_is_free, _store.blocks), key=len)
    totals = accumulate(map(len, free))
    return [block for block, total in zip(free, totals, strict=True) if total <= KEPT_FLOATS]


def release() -> None:
    """End a prediction: its results are the caller's now."""
    _store.blocks = _spares()


def scratch(size: int) -> Floats:
    """This thread's working memory, good for one kernel call."""
    if _store.scratch.size < size:
        _store.scratch = aligned(size)
    return _store.scratch
