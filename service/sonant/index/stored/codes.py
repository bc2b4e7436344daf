"""Vectors in 8 bits, each with a bound on how far its code's score can be from the true one."""

import numpy as np
from numpy.typing import NDArray

from sonant.sound.results import Vector

_FLOAT32_SLACK = 1e-4


def quantize(vectors: Vector) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """The codes, and for each the size of its step and the length of its rounding error."""
    steps = np.abs(vectors).max(axis=1, keepdims=True) / 127
    codes = np.rint(vectors / steps)
    errors = vectors - codes * steps
    return codes.astype(np.int8), np.column_stack(
        [steps, np.sqrt(np.vecdot(errors, errors)) + _FLOAT32_SLACK]
    )
