import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milrun.kernels import fixed_point


def snr_db(result, expected):
    """For each row."""
    result, expected = result.astype(float), expected.astype(float)
    return 10 * np.log10(np.square(expected).sum(-1) / np.square(result - expected).sum(-1))


@given(st.integers(2, 200), st.integers(32, 1600), st.integers(64, 300), st.booleans())
def test_each_row_keeps_its_accuracy_at_any_scale(tracer, rows, half_depth, columns, norm):
    t = tracer()
    x = t.normal(rows, 2 * half_depth) * np.logspace(-6, 6, rows, dtype=np.float32)[:, None]
    y = t.layer_norm(t.input(value=x), axes=[-1]) if norm else t.input(value=x)
    y = t.linear(y, weight=t.weight(columns, 2 * half_depth))
    snr = snr_db(t.plan(y, products="int16")(x)[0], t.values[y])
    assert 60 < snr.min() < 100


def test_the_largest_sums_do_not_overflow(tracer):
    """A row times itself reaches the bound, and so does one that is a lone spike."""
    t = tracer()
    depth = fixed_point.MOST_DEPTH
    x = np.concatenate([np.ones((1, depth)), -np.eye(1, depth), t.normal(62, depth)], dtype=np.float32)
    y = t.linear(t.input(value=x), weight=x)
    np.testing.assert_allclose(np.diag(t.plan(y, products="int16")(x)[0]), np.diag(t.values[y]), rtol=2e-3)


def test_zeros_stay_exact_and_what_is_not_finite_shows(tracer):
    t = tracer()
    x, bias = np.zeros((3, 64), np.float32), t.normal(64)
    run = t.plan(t.linear(t.input(value=x), weight=t.weight(64, 64), bias=bias), products="int16")
    x[1, 5], x[2, 60] = np.nan, np.inf
    (result,) = run(x)
    np.testing.assert_array_equal(result[0], bias)
    assert not np.isfinite(result[1:]).any()


@pytest.mark.parametrize("declared", ["fp32", "fp16"])
def test_nothing_is_rounded_unless_asked(tracer, declared):
    """Beside one huge feature, fixed point would lose the others."""
    t = tracer()
    x, weight = t.normal(8, 96), t.weight(96, 96)
    x[:, 0], weight[:, 0] = 30_000, 0
    y = t.linear(t.input(value=x), weight=weight)
    t.ops[-1].inputs["weight"].dtype = declared
    t.check(y)
