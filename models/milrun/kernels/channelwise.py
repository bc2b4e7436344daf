"""A scale, a shift and an activation for each channel of [1, channels, time], in one pass."""

import numpy as np

from milrun import buffers
from milrun.buffers import Floats
from milrun.errors import InputError
from milrun.kernels import parallel
from milrun.kernels.functions import Activation, activate
from milrun.kernels.jit import Floats1, Floats2, Int, Job, Kernel
from milrun.kernels.language import inline
from milrun.kernels.norms import block_rows
from milrun.kernels.simd import LANES, Pointer, load, load_first, padded, row, store_first
from milrun.kernels.transpose import as_rows
from milrun.sizes import steps


def table(
    channels: int,
    scale: Floats | float = 1.0,
    shift: Floats | float = 0.0,
    slope: Floats | float = 0.0,
    gain: Floats | float = 0.0,
    centre: Floats | float = 0.0,
) -> Floats:
    """The parameters, each a number or [1, channels, 1], as the rows that kernels read."""
    rows = np.zeros((5, 1, padded(channels), 1), np.float32)
    for index, values in enumerate((scale, shift, slope, gain, centre)):
        try:
            rows[index, :, :channels] = values
        except ValueError:
            raise InputError(f"{list(np.shape(values))} does not fit {channels} channels") from None
    return rows[:, 0, :, 0]


@inline
def shape_row(source: Pointer, target: Pointer, channels: int, parameters: Floats2, activation: int) -> None:
    scale, shift, slope, gain = row(parameters, 0), row(parameters, 1), row(parameters, 2), row(parameters, 3)
    for c in range(0, channels, LANES):
        value = load_first(source + c, channels - c, 0.0) - load(row(parameters, 4) + c)
        value = value * load(scale + c) + load(shift + c)
        store_first(target + c, channels - c, activate(value, activation, load(slope + c), load(gain + c)))


@Kernel
def _channelwise(
    job: Job, scratch: Floats1, x: Floats2, parameters: Floats2, activation: Int, out: Floats2, rows: Int
) -> None:
    task = parallel.first_task(job)
    while task >= 0:
        for r in range(task * rows, min(task * rows + rows, len(x))):
            shape_row(row(x, r), row(out, r), x.shape[1], parameters, activation)
        task = parallel.next_task(job)


def channelwise(x: Floats, activation: Activation = Activation.IDENTITY, **parameters: Floats) -> Floats:
    """activation((x - centre) * scale + shift), channels last in memory."""
    matrix = as_rows(x[0].T)
    length, channels = matrix.shape
    out, rows = buffers.empty(length, channels), block_rows(channels)
    parallel.run(
        _channelwise, steps(length, rows), 0, matrix, table(channels, **parameters), activation, out, rows
    )
    return out.T[None]
