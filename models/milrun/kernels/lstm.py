"""MIL's LSTM with its usual activations: one product for all inputs, then a core for each direction."""

from dataclasses import dataclass

import numpy as np

from milrun import buffers
from milrun.buffers import Floats
from milrun.errors import InputError, ModelError
from milrun.kernels import parallel
from milrun.kernels.dense import Dense
from milrun.kernels.functions import sigmoid, tanh
from milrun.kernels.jit import Floats1, Floats3, Floats4, Job, Kernel
from milrun.kernels.language import inline
from milrun.kernels.simd import LANES, Pointer, load, load_first, row, splat, start, store, store_first
from milrun.sizes import ceil_div


@inline
def _multiply_row(x: Pointer, size: int, weights: Pointer, panels: int, out: Pointer, backward: bool) -> None:
    """Multiply one row by four panels at once, since one panel has too few sums to keep the core busy.

    Every other step goes backward, and starts with the weights that are still in the cache.
    """
    groups, last = ceil_div(panels, 4), panels - 1
    for group in range(groups):
        p = 4 * (groups - 1 - group if backward else group)
        q, r, s = min(p + 1, last), min(p + 2, last), min(p + 3, last)
        a = b = c = d = splat(0.0)
        for k in range(size):
            a, b = (
                a + x[k] * load(weights + (p * size + k) * LANES),
                b + x[k] * load(weights + (q * size + k) * LANES),
            )
            c, d = (
                c + x[k] * load(weights + (r * size + k) * LANES),
                d + x[k] * load(weights + (s * size + k) * LANES),
            )
        store(out + p * LANES, a)
        store(out + q * LANES, b)
        store(out + r * LANES, c)
        store(out + s * LANES, d)


@Kernel
def _recur(
    job: Job, scratch: Floats1, inputs: Floats3, weights: Floats4, h: Floats3, c: Floats3, out: Floats3
) -> None:
    directions, panels, size, _ = weights.shape
    gates, length = start(scratch), len(inputs)
    task = parallel.first_task(job)
    while task >= 0:
        batch, direction = task // directions, task % directions
        hidden, cell, b = (
            row(h, batch) + direction * size,
            row(c, batch) + direction * size,
            row(weights, direction),
        )
        for step in range(length):
            time = length - 1 - step if direction else step
            _multiply_row(hidden, size, b, panels, gates, step % 2 == 1)
            given = row(inputs, time) + task * 4 * size
            for i in range(0, 4 * size, LANES):
                store(gates + i, load(gates + i) + load_first(given + i, 4 * size - i, 0.0))
            for i in range(0, size, LANES):
                input_gate, forget_gate = sigmoid(load(gates + i)), sigmoid(load(gates + (size + i)))
                output_gate, candidate = (
                    sigmoid(load(gates + (2 * size + i))),
                    tanh(load(gates + (3 * size + i))),
                )
                state = forget_gate * load_first(cell + i, size - i, 0.0) + input_gate * candidate
                value = output_gate * tanh(state)
                store_first(cell + i, size - i, state)
                store_first(hidden + i, size - i, value)
                store_first(row(out, time) + (task * size + i), size - i, value)
        task = parallel.next_task(job)


@dataclass
class Lstm:
    """Forward or bidirectional, from [time, batch, features] to the sequence and the last states."""

    project: Dense  # the input weights and biases of all directions
    weights: Floats  # each direction's recurrent weights, packed

    def __post_init__(self) -> None:
        if self.weights.shape[1] != ceil_div(4 * self.weights.shape[2], LANES):
            raise ModelError("an LSTM's recurrent weights do not make four gates")

    def __call__(self, x: Floats, initial_h: Floats, initial_c: Floats) -> tuple[Floats, Floats, Floats]:
        (length, batch, features), (directions, _, size, _) = x.shape, self.weights.shape
        if not initial_h.size == initial_c.size == batch * directions * size:
            raise InputError(
                f"the states must hold {directions * size} numbers for each of {batch} sequences"
            )
        inputs = self.project(x.reshape(length * batch, features)).reshape(
            length, batch, 4 * directions * size
        )
        h, c = (
            state.reshape(batch, directions, size).astype(np.float32, "C") for state in (initial_h, initial_c)
        )
        out = buffers.empty(length, batch, directions * size)
        parallel.run(_recur, batch * directions, 4 * size + 2 * LANES, inputs, self.weights, h, c, out)
        return out, h.reshape(batch, directions * size), c.reshape(batch, directions * size)
