"""A scale, a shift and an activation for each channel of [1, channels, time], or a sum, in one pass."""

import numpy as np

from milrun import buffers
from milrun.buffers import Floats
from milrun.errors import InputError
from milrun.kernels import parallel
from milrun.kernels.functions import Activation, activate
from milrun.kernels.jit import Floats1, Floats2, Int, Job, Kernel
from milrun.kernels.parallel import block_rows
from milrun.kernels.shapes import broadcast
from milrun.kernels.simd import LANES, load, load_first, padded, row, store_first
from milrun.kernels.transpose import as_rows
from milrun.sizes import ceil_div

SCALE, SHIFT, SLOPE, GAIN, CENTRE = range(5)
PARAMETER_ROWS = {"scale": SCALE, "shift": SHIFT, "slope": SLOPE, "gain": GAIN, "centre": CENTRE}


def table(channels: int, **parameters: Floats | float) -> Floats:
    """The parameters, each a number or [1, channels, 1], as the rows that kernels read."""
    rows = np.zeros((len(PARAMETER_ROWS), 1, padded(channels), 1), np.float32)
    for name, values in {"scale": 1.0, **parameters}.items():
        try:
            rows[PARAMETER_ROWS[name], :, :channels] = values
        except ValueError:
            raise InputError(f"{list(np.shape(values))} does not fit {channels} channels") from None
    return rows.reshape(len(rows), -1)


@Kernel
def _channelwise(
    job: Job, scratch: Floats1, x: Floats2, parameters: Floats2, activation: Int, out: Floats2, rows: Int
) -> None:
    channels, task = x.shape[1], parallel.first_task(job)
    while task >= 0:
        for r in range(task * rows, min(task * rows + rows, len(x))):
            for c in range(0, channels, LANES):
                value = load_first(row(x, r) + c, channels - c, 0.0) - load(row(parameters, CENTRE) + c)
                value = value * load(row(parameters, SCALE) + c) + load(row(parameters, SHIFT) + c)
                value = activate(
                    value, activation, load(row(parameters, SLOPE) + c), load(row(parameters, GAIN) + c)
                )
                store_first(row(out, r) + c, channels - c, value)
        task = parallel.next_task(job)


def channelwise(x: Floats, activation: Activation = Activation.IDENTITY, **parameters: Floats) -> Floats:
    """activation((x - centre) * scale + shift), channels last in memory."""
    matrix = as_rows(x[0].T)
    length, channels = matrix.shape
    out, rows = buffers.empty(length, channels), block_rows(channels)
    parallel.run(
        _channelwise, ceil_div(length, rows), 0, matrix, table(channels, **parameters), activation, out, rows
    )
    return out.T[None]


@Kernel
def _add(job: Job, scratch: Floats1, x: Floats2, y: Floats2, out: Floats2, rows: Int) -> None:
    channels, task = x.shape[1], parallel.first_task(job)
    while task >= 0:
        for r in range(task * rows, min(task * rows + rows, len(x))):
            for c in range(0, channels, LANES):
                value = load_first(row(x, r) + c, channels - c, 0.0)
                store_first(
                    row(out, r) + c, channels - c, value + load_first(row(y, r) + c, channels - c, 0.0)
                )
        task = parallel.next_task(job)


def add_signals(parts: tuple[Floats, ...], addend: Floats) -> Floats:
    """Concatenate the parts along time, and add the addend."""
    if len({part.shape[:2] for part in parts}) > 1:
        raise InputError("the parts have different channels")
    shape = (*parts[0].shape[:2], sum(part.shape[2] for part in parts))
    if shape != addend.shape or addend.strides[1] != addend.itemsize:  # it broadcasts, or time is contiguous
        broadcast(shape, addend.shape)
        return (np.concatenate(parts, axis=2) if len(parts) > 1 else parts[0]) + addend
    others, done = as_rows(addend[0].T), 0
    out, rows = buffers.empty(*others.shape), block_rows(shape[1])
    for part in parts:
        matrix = as_rows(part[0].T)
        parallel.run(_add, ceil_div(len(matrix), rows), 0, matrix, others[done:], out[done:], rows)
        done += len(matrix)
    return out.T[None]
