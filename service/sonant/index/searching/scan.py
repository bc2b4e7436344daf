"""The one loop of a search that touches every row. NumPy has no fast product of int8 and float32."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from milrun.kernels import parallel
from milrun.kernels.jit import Bytes2, Floats1, Ints2, Job, Kernel
from milrun.kernels.simd import LANES, load, load_bytes, splat, start, total
from sonant.index.stored.segment import Segment
from sonant.sound.results import DIMENSIONS, Vector

TASK_ROWS = 4096
_FLOATS_PER_LINE = DIMENSIONS // 4


@Kernel
def _score(
    job: Job,
    scratch: Floats1,
    lines: Bytes2,
    floats: Floats1,
    tasks: Ints2,
    query: Floats1,
    ceilings: Floats1,
) -> None:
    """`lines` and `floats` are both the whole search copy. A line is as long as a code."""
    task = parallel.first_task(job)
    while task >= 0:
        code_line, scales_line, first_row, end_row, first_result = tasks[task]
        for row in range(first_row, end_row):
            products = splat(0.0)
            for column in range(0, lines.shape[1], LANES):
                products += load_bytes(lines[code_line + row, column:]) * load(start(query) + column)
            scale = scales_line * _FLOATS_PER_LINE + 2 * row
            start(ceilings)[first_result + row] = total(products) * floats[scale] + floats[scale + 1]
        task = parallel.next_task(job)


def score_ceilings(segments: Sequence[Segment], query: Vector) -> NDArray[np.float32]:
    """For each row of the segments, the most that its true score can be."""
    tasks, results = [], 0
    for segment in segments:
        rows, places = (
            segment.entry.rows,
            [segment.offsets[name] // DIMENSIONS for name in ("codes", "scales")],
        )
        tasks += [(*places, row, min(row + TASK_ROWS, rows), results) for row in range(0, rows, TASK_ROWS)]
        results += rows
    data = segments[0].data
    lines = np.frombuffer(data, np.dtype(("i1", DIMENSIONS)), len(data) // DIMENSIONS)
    floats = np.frombuffer(data, np.float32, len(data) // 4)
    ceilings = np.empty(results, np.float32)
    arguments = lines, floats, np.array(tasks, np.int32), np.array(query, np.float32), ceilings
    parallel.run(_score, len(tasks), 0, *arguments)
    return ceilings
