"""Matrices of bytes times a vector of floats, for which NumPy has no fast product."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from milrun.buffers import Floats
from milrun.errors import InputError
from milrun.kernels import parallel
from milrun.kernels.emit import FLOAT
from milrun.kernels.jit import Floats1, Job, Kernel, Longs2
from milrun.kernels.language import Kind, instruction
from milrun.kernels.simd import LANES, load, load_bytes, pointer, splat, start, total

TASK_ROWS = 4096
WIDTH_STEP = 32  # the widest vector of any processor

_at = instruction(pointer, Kind.INT)(lambda builder, address: builder.inttoptr(address, FLOAT.as_pointer()))


@Kernel
def _matvec(job: Job, scratch: Floats1, tasks: Longs2, vector: Floats1, out: Floats1) -> None:
    task, width = parallel.first_task(job), len(vector)
    while task >= 0:
        codes, scales, first_row, end_row, first_result = tasks[task]
        for row in range(first_row, end_row):
            products, scale = splat(0.0), _at(scales) + 2 * row
            for column in range(0, width, LANES):
                products += load_bytes(_at(codes + row * width + column)) * load(start(vector) + column)
            start(out)[first_result + row] = total(products) * scale[0] + scale[1]
        task = parallel.next_task(job)


def matvec(blocks: Iterable[tuple[NDArray[np.int8], Floats]], vector: Floats) -> Floats:
    vector = np.ascontiguousarray(vector, np.float32)
    if vector.ndim != 1 or len(vector) % WIDTH_STEP:
        raise InputError(f"The vector's length must be a multiple of {WIDTH_STEP}, not {vector.shape}.")
    held = [
        (np.ascontiguousarray(codes), np.ascontiguousarray(scales, np.float32)) for codes, scales in blocks
    ]
    tasks, results = [], 0
    for codes, scales in held:
        rows = len(codes)
        if codes.dtype != np.int8 or codes.shape != (rows, len(vector)) or scales.shape != (rows, 2):
            raise InputError(f"A block must be int8 [rows, {len(vector)}] with scales of [rows, 2].")
        places = codes.ctypes.data, scales.ctypes.data
        tasks += [(*places, row, min(row + TASK_ROWS, rows), results) for row in range(0, rows, TASK_ROWS)]
        results += rows
    out = np.empty(results, np.float32)
    parallel.run(_matvec, len(tasks), 0, np.array(tasks, np.int64).reshape(-1, 5), vector, out)
    return out
