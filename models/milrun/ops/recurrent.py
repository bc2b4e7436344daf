"""Recurrent layers. Sequences are [time, batch, features]."""

from collections.abc import Callable

import numpy as np

from milrun.dtypes import Array
from milrun.ops.activation import relu, scaled_tanh, sigmoid, sigmoid_hard
from milrun.ops.elementwise import identity
from milrun.ops.linear import linear
from milrun.ops.registry import Flag, Real, choose, op

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": relu,
    "tanh": np.tanh,
    "sigmoid": sigmoid,
    "sigmoid_hard": sigmoid_hard,
    "hard_sigmoid": sigmoid_hard,
    "scaled_tanh": scaled_tanh,
    "linear": identity,
}

State = tuple[Array, ...]


def _scan(
    step: Callable[..., State], inputs: Array, state: State, direction: str, output_sequence: Flag
) -> State:
    """Run `step` along time, and give the outputs, in the order they were made, and the last state."""
    order = choose("direction", direction, {"forward": 1, "reverse": -1})
    outputs = np.empty((len(inputs), *state[0].shape), inputs.dtype)
    for time, given in enumerate(inputs[::order]):
        state = step(given, *state)
        outputs[time] = state[0]
    return (outputs if output_sequence else state[0][None], *state)


@op
def rnn(
    x: Array,
    initial_h: Array,
    weight_ih: Array,
    weight_hh: Array,
    bias: Array | None = None,
    direction: str = "forward",
    output_sequence: Flag = False,
    activation: str = "tanh",
) -> State:
    activate = choose("activation", activation, ACTIVATIONS)

    def step(given: Array, h: Array) -> State:
        return (activate(given + h @ weight_hh.T),)

    return _scan(step, linear(x, weight_ih, bias), (initial_h,), direction, output_sequence)


@op
def gru(
    x: Array,
    initial_h: Array,
    weight_ih: Array,
    weight_hh: Array,
    bias: Array | None = None,
    direction: str = "forward",
    output_sequence: Flag = False,
    recurrent_activation: str = "sigmoid",
    activation: str = "tanh",
    reset_after: Flag = False,
    input_bias: Array | None = None,
) -> State:
    """Gates are in the order reset, output, update."""
    gate = choose("recurrent_activation", recurrent_activation, ACTIVATIONS)
    activate = choose("activation", activation, ACTIVATIONS)
    weights = np.split(weight_hh, 3)
    biases = [None] * 3 if bias is None else np.split(bias, 3)

    def step(given: Array, h: Array) -> State:
        r, o, z = np.split(given, 3, axis=1)
        r, z = gate(r + linear(h, weights[0], biases[0])), gate(z + linear(h, weights[2], biases[2]))
        memory = r * linear(h, weights[1], biases[1]) if reset_after else linear(r * h, weights[1], biases[1])
        return ((1 - z) * activate(o + memory) + z * h,)

    return _scan(step, linear(x, weight_ih, input_bias), (initial_h,), direction, output_sequence)


@op
def lstm(
    x: Array,
    initial_h: Array,
    initial_c: Array,
    weight_ih: Array,
    weight_hh: Array,
    bias: Array | None = None,
    peephole: Array | None = None,
    weight_ih_back: Array | None = None,
    weight_hh_back: Array | None = None,
    bias_back: Array | None = None,
    peephole_back: Array | None = None,
    direction: str = "forward",
    output_sequence: Flag = False,
    recurrent_activation: str = "sigmoid",
    cell_activation: str = "tanh",
    activation: str = "tanh",
    clip: Real | None = None,
) -> State:
    """Gates are in the order input, forget, output, cell. `clip` limits the cell state."""
    gate = choose("recurrent_activation", recurrent_activation, ACTIVATIONS)
    activate_cell = choose("cell_activation", cell_activation, ACTIVATIONS)
    activate = choose("activation", activation, ACTIVATIONS)

    def run(way: str, state: State, w_ih: Array, w_hh: Array, b: Array | None, peep: Array | None) -> State:
        def step(given: Array, h: Array, c: Array) -> State:
            i, f, o, z = (given + h @ w_hh.T).reshape(len(h), 4, -1).swapaxes(0, 1)
            if peep is not None:
                i, f = i + peep.reshape(3, -1)[0] * c, f + peep.reshape(3, -1)[1] * c
            c = gate(f) * c + gate(i) * activate_cell(z)
            if clip is not None:
                c = np.clip(c, -clip, clip)
            if peep is not None:
                o = o + peep.reshape(3, -1)[2] * c
            return gate(o) * activate(c), c

        return _scan(step, linear(x, w_ih, b), state, way, output_sequence)

    if direction != "bidirectional":
        return run(direction, (initial_h, initial_c), weight_ih, weight_hh, bias, peephole)
    if weight_ih_back is None or weight_hh_back is None:
        raise TypeError("a bidirectional LSTM needs weight_ih_back and weight_hh_back")
    (h, h_back), (c, c_back) = np.split(initial_h, 2, axis=1), np.split(initial_c, 2, axis=1)
    forward = run("forward", (h, c), weight_ih, weight_hh, bias, peephole)
    outputs, *last = run(
        "reverse", (h_back, c_back), weight_ih_back, weight_hh_back, bias_back, peephole_back
    )
    return tuple(np.concatenate(pair, -1) for pair in zip(forward, (outputs[::-1], *last), strict=True))
