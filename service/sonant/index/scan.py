"""The one loop of a search that touches every row. NumPy has no fast product of int8 and float32."""

import numpy as np
from numpy.typing import NDArray

from milrun.kernels import team
from milrun.kernels.jit import Bytes2, Floats1, Floats2, Job, Kernel
from milrun.kernels.simd import LANES, load, load_bytes, splat, start, steps, total

TASK_ROWS = 4096


@Kernel
def _score(
    job: Job, scratch: Floats1, codes: Bytes2, scales: Floats2, query: Floats1, bounds: Floats2
) -> None:
    task = team.first_task(job)
    while task >= 0:
        for row in range(task * TASK_ROWS, min(task * TASK_ROWS + TASK_ROWS, len(codes))):
            products = splat(0.0)
            for column in range(0, codes.shape[1], LANES):
                products += load_bytes(codes[row, column:]) * load(start(query) + column)
            score = total(products) * scales[row, 0]
            start(bounds[0])[row], start(bounds[1])[row] = score - scales[row, 1], score + scales[row, 1]
        task = team.next_task(job)


def score_bounds(
    codes: NDArray[np.int8], scales: NDArray[np.float32], query: NDArray[np.float32]
) -> NDArray[np.float32]:
    """[2, rows]: the least and the most that each row's true score can be."""
    bounds = np.empty((2, len(codes)), np.float32)
    team.run(_score, steps(len(codes), TASK_ROWS), 0, codes, scales, np.array(query, np.float32), bounds)
    return bounds
