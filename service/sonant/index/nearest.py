"""Exact nearest neighbours that read a quarter of the bytes.

Each vector has an 8-bit code and the length of its rounding error, which bounds how far the code's score
can be from the true one. Only rows whose bounds leave them a chance are scored in float32.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant.sound.results import Vector

CODE_SCALES = np.dtype(("f4", 2))
"""For each row, the size of a code's step and the length of its error."""

# Below this, scoring every row is quicker than loading the kernel.
DIRECT_ROWS = 20_000
_FLOAT32_SLACK = 1e-4
_BLOCK_ROWS = 1024


def quantize(vectors: Vector) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    steps = np.abs(vectors).max(axis=1, keepdims=True) / 127
    codes = np.rint(vectors / steps)
    errors = vectors - codes * steps
    return codes.astype(np.int8), np.column_stack(
        [steps, np.sqrt(np.vecdot(errors, errors)) + _FLOAT32_SLACK]
    )


def nearest(
    vectors: Vector, codes: NDArray[np.int8], scales: NDArray[np.float32], query: Vector, limit: int
) -> tuple[NDArray[Any], NDArray[np.float32]]:
    """The best rows for a unit query, and their scores. Ties go to the earlier row."""
    rows = np.arange(len(vectors))
    if len(vectors) > max(DIRECT_ROWS, limit):
        from sonant.index.scan import score_bounds

        least, most = score_bounds(codes, scales, query)
        least.partition(-limit)
        rows = np.flatnonzero(most >= least[-limit])
    scores = np.empty(len(rows), np.float32)
    for first in range(0, len(rows), _BLOCK_ROWS):
        block = slice(first, first + _BLOCK_ROWS)
        scores[block] = np.vecdot(vectors[rows[block]], query)
    best = np.argsort(-scores, kind="stable")[:limit]
    return rows[best], scores[best]
