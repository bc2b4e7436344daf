import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milrun.kernels import blas
from milrun.kernels.weights import pack


@pytest.fixture(scope="class")
def blas_wins():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blas, "faster_form", lambda weights, rows: blas.for_blas(weights))
        patch.setattr(blas, "BLOCK_FLOATS", 1 << 14)  # so that small cases have several blocks
        yield


class TestLayers:
    @settings(max_examples=25)
    @given(
        rows=st.integers(1, 300), depth=st.integers(2, 200), columns=st.integers(1, 200), norm=st.booleans()
    )
    def test_a_linear_layer_with_its_steps(self, blas_wins, tracer, rows, depth, columns, norm):
        t = tracer()
        x = t.layer_norm(t.input(rows, depth), axes=[-1]) if norm else t.input(rows, depth)
        y = t.linear(x, weight=t.weight(columns, depth), bias=t.normal(columns))
        assert t.check(t.gelu(t.add(y, t.input(rows, columns)))) == ["dense_kernel"]
        assert isinstance(t.planned[0].function.args[0], blas.BlasDense)

    def test_rows_that_are_moved_a_convolution_and_an_lstm(self, blas_wins, tracer):
        t = tracer()
        moved = t.reshape(t.transpose(t.input(1, 8, 16, 8, 24), perm=[0, 1, 3, 2, 4]), shape=[64, 16 * 24])
        y = t.reshape(t.linear(moved, weight=t.weight(40, 16 * 24)), shape=[8, 8, 40])
        image = t.conv(t.input(2, 5, 40, 41), weight=t.weight(33, 5, 3, 3), pad_type="same", strides=[1, 2])
        states = {name: np.zeros((1, 20), np.float32) for name in ("initial_h", "initial_c")}
        weights = {"weight_ih": t.weight(80, 30), "weight_hh": t.weight(80, 20)}
        sequence, *_ = t.lstm(t.input(50, 1, 30), output_sequence=True, **states, **weights)
        t.check(t.transpose(y, perm=[1, 0, 2]), image, sequence)

    def test_the_choice_is_kept_in_a_plan(self, blas_wins, tracer):
        t = tracer()
        weight, x = t.weight(48, 70), t.normal(9, 70)
        layer = blas.layer(blas.for_blas(pack(weight)), np.zeros(blas.padded(48), np.float32))
        kept = pickle.loads(pickle.dumps(layer))
        np.testing.assert_allclose(kept(x), x @ weight.T, atol=1e-5)


@pytest.mark.parametrize(
    ("seconds", "shape", "rows", "by_blas"),
    [
        ([2, 1, 2, 1], (256, 256), None, True),
        ([2, 1, 1, 2], (256, 256), None, False),  # it loses on this layer
        ([1.1, 1], (256, 256), None, False),  # it wins by too little at its best, so no layer is timed
        ([], (64, 256), None, False),
        ([], (256, 256), 1, False),
    ],
)
def test_the_faster_way_is_chosen_and_timed_once(monkeypatch, seconds, shape, rows, by_blas):
    """The clock gives our time and then BLAS's, for the best case and then for the layer."""
    clock = list(np.repeat(seconds, blas.TIMED_RUNS))

    def timed(run):
        assert run().all()  # both ways really run, on rows and weights of ones
        return clock.pop(0)

    monkeypatch.setattr(blas, "_seconds", timed)
    monkeypatch.setattr(blas, "LEAST_GAIN", 1.25)
    monkeypatch.setattr(blas, "_blas_wins", blas.cache(blas._blas_wins.__wrapped__))
    for _ in range(2):
        assert (
            isinstance(blas.faster_form(pack(np.ones(shape, np.float32)), rows), blas.BlasWeights) == by_blas
        )
    assert not clock
