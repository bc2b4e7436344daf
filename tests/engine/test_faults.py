"""Each fault is put down to whoever made it."""

import numpy as np
import pytest

from milrun import EngineError, InputError
from milrun.kernels import dense, parallel


@pytest.mark.parametrize("fault", [ValueError("inside"), IndexError("inside"), RuntimeError("inside")])
def test_a_fault_inside_a_kernel_is_ours_and_keeps_its_cause(tracer, monkeypatch, fault):
    t = tracer()
    run = t.plan(t.linear(t.input(3, 8), weight=t.weight(5, 8)))

    def fail(*arguments):
        raise fault

    monkeypatch.setattr(parallel, "run", fail)
    with pytest.raises(EngineError, match="dense_kernel") as caught:
        run(t.normal(3, 8))
    assert caught.value.__cause__ is fault


def test_a_kernel_refuses_arguments_of_another_type():
    with pytest.raises(EngineError, match="_dense"):
        dense._dense(np.zeros(3), "scratch")


def lstm(t):
    weights = {"weight_ih": t.weight(16, 3), "weight_hh": t.weight(16, 4), "output_sequence": True}
    return t.lstm(t.input(2, 7, 3), initial_h=t.input(7, 4), initial_c=t.input(7, 4), **weights)[0]


def attention(t):
    q, k, v, mask = t.input(7, 2, 5, 8), t.input(7, 2, 6, 8), t.input(7, 2, 6, 8), t.input(1, 1, 5, 6)
    return t.scaled_dot_product_attention(query=q, key=k, value=v, attn_mask=mask)


def convolution(t):
    y = t.conv(t.input(1, 16, 7), weight=t.weight(16, 16, 5), pad_type="same")
    return t.add(t.add(y, t.input(1, 16, 7)), t.input(1, 16, 7))


def scaled(t):
    return t.relu(t.mul(t.instance_norm(t.input(1, 16, 20)), t.input(1, 16, 1)))


@pytest.mark.parametrize("program", [lstm, attention, convolution, scaled])
def test_sizes_that_disagree_are_never_our_fault(tracer, program):
    t = tracer()
    t.flexible_size = 7
    run, refused = t.plan(program(t)), 0
    given = [t.values[var] for var in t.inputs]
    for index, x in enumerate(given):
        for axis in range(x.ndim):
            longer = np.concatenate([x, x, x], axis)
            try:
                run(*given[:index], longer, *given[index + 1 :])
            except InputError:
                refused += 1
    assert refused
