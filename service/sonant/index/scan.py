"""The one loop of a search that touches every row. NumPy has no fast product of int8 and float32."""

import numba
import numpy as np
from numpy.typing import NDArray


@numba.njit(cache=True, nogil=True, fastmath=True)  # type: ignore[untyped-decorator]
def score_bounds(
    codes: NDArray[np.int8], scales: NDArray[np.float32], query: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The least and the most that each row's true score can be."""
    least = np.empty(len(codes), np.float32)
    most = np.empty(len(codes), np.float32)
    for row in range(len(codes)):
        total = np.float32(0)
        for column in range(codes.shape[1]):
            total += np.float32(codes[row, column]) * query[column]
        least[row] = total * scales[row, 0] - scales[row, 1]
        most[row] = total * scales[row, 0] + scales[row, 1]
    return least, most
