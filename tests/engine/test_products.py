import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milrun import InputError

ACTIVATIONS = {
    "identity": lambda t, x: x,
    "relu": lambda t, x: t.relu(x),
    "leaky": lambda t, x: t.leaky_relu(x, alpha=0.3),
    "gelu": lambda t, x: t.gelu(x),
    "tanh gelu": lambda t, x: t.gelu(x, mode="TANH_APPROXIMATION"),
}
activations = st.sampled_from(list(ACTIVATIONS))


@given(
    st.integers(1, 300), st.integers(2, 1200), st.integers(1, 600), st.booleans(), st.booleans(), activations
)
def test_linear_with_its_norm_addend_and_activation(tracer, rows, depth, columns, norm, addend, activation):
    t = tracer()
    x = t.input(2, rows, depth)
    if norm and depth > 8:
        x = t.layer_norm(x, axes=[-1], gamma=t.normal(depth), beta=t.normal(depth), epsilon=1e-3)
    y = t.linear(x, weight=t.weight(columns, depth), bias=t.normal(columns))
    if addend:
        y = t.add(t.input(2, rows, columns), y)
    assert t.check(ACTIVATIONS[activation](t, y)) == ["dense_kernel"]


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_activations_hold_over_the_whole_line(tracer, activation):
    t = tracer()
    values = np.concatenate([np.linspace(-12, 12, 4001), [-1e30, -1e4, 1e4, 1e30, np.nan]]).astype(np.float32)
    with np.errstate(over="ignore"):
        y = ACTIVATIONS[activation](t, t.linear(t.input(value=values[:, None]), weight=[[1.0]]))
    np.testing.assert_allclose(t.plan(y)(values[:, None])[0], t.values[y], rtol=1e-6, atol=3e-6)


@given(st.booleans(), st.integers(1, 70), st.integers(1, 70))
def test_matmul_by_a_constant(tracer, transposed, depth, columns):
    t = tracer()
    weight = t.weight(columns, depth)
    y = t.matmul(t.input(5, depth), weight if transposed else weight.T, transpose_y=transposed)
    assert t.check(y) == ["dense_kernel"]


def test_sparse_constant_times_a_matrix(tracer):
    t = tracer()
    matrix = t.normal(50, 200) * (t.random.random((50, 200)) < 0.01)
    assert t.check(t.matmul(matrix, t.input(200, 7))) == ["sum_rows"]


@given(st.data(), st.integers(1, 3), st.sampled_from(["custom", "same", "valid", "same_lower"]), activations)
def test_conv_of_any_rank(tracer, data, rank, pad_type, activation):
    def draw(low, high, count=rank):
        return data.draw(st.lists(st.integers(low, high), min_size=count, max_size=count))

    t = tracer()
    (batch,), (channels, outputs) = draw(2, 3, 1), draw(1, 40, 2)
    geometry = {
        "strides": draw(1, 3),
        "dilations": draw(1, 2),
        "pad_type": pad_type,
        "pad": draw(0, 2, 2 * rank),
    }
    x = t.input(batch, channels, *draw(7, 12))
    y = t.conv(x, weight=t.weight(outputs, channels, *draw(1, 4)), bias=t.normal(outputs), **geometry)
    y = ACTIVATIONS[activation](t, t.add(y, t.input(*y.shape)))
    assert t.check(y) == ["dense_conv_kernel"]


@given(st.integers(1, 6), st.integers(1, 3), st.integers(0, 2), st.integers(0, 2), st.integers(5, 40))
def test_conv_transpose(tracer, stride, taps, before, after, length):
    t = tracer()
    geometry = {"strides": [stride], "pad_type": "custom", "pad": [before, after]}
    y = t.conv_transpose(
        t.input(1, 20, length), weight=t.weight(20, 9, stride * taps), bias=t.normal(9), **geometry
    )
    assert "conv_transpose" not in t.check(y)


@given(st.integers(1, 4), st.integers(16, 50), st.integers(-3, 3))
def test_shuffled_rows_join_the_products_around_them(tracer, across, width, shift):
    t = tracer()
    side = 3 * across
    x = t.input(1, side * side, width)
    y = t.reshape(t.layer_norm(x, axes=[2]), shape=[side, side, width])
    y = t.gather(y, indices=np.roll(np.arange(side), shift), axis=1)
    y = t.transpose(t.reshape(y, shape=[across, 3, across, 3 * width]), perm=[0, 2, 1, 3])
    y = t.linear(t.reshape(y, shape=[-1, 9, width]), weight=t.weight(width, width))
    y = t.transpose(t.reshape(y, shape=[across, across, 3, 3 * width]), perm=[0, 2, 1, 3])
    assert t.check(t.add(x, t.reshape(y, shape=[1, -1, width]))) == ["dense_kernel"]


@pytest.mark.parametrize("is_read_elsewhere", [False, True])
def test_a_roll_by_slices_joins_the_product_before_it(tracer, is_read_elsewhere):
    t = tracer()
    x = t.input(6, 16)
    y = t.reshape(t.linear(x, weight=t.weight(16, 16)), shape=[3, 2, 16])
    head, tail = (t.slice_by_index(y, begin=[top, 0, 0], end=[end, 2, 16]) for top, end in ((0, 1), (1, 3)))
    z = t.add(x, t.reshape(t.concat(values=(tail, head), axis=0), shape=[6, 16]))
    kinds = t.check(t.mul(z, t.reshape(y, shape=[6, 16])) if is_read_elsewhere else z)
    assert ("concat" in kinds) == is_read_elsewhere


@pytest.mark.parametrize("norm_first", [False, True])
def test_rows_joined_side_by_side_are_normalised_where_the_program_says(tracer, norm_first):
    t = tracer()
    x = t.input(6, 20)
    x = t.layer_norm(x, axes=[-1]) if norm_first else x
    joined = t.concat(values=(t.gather(x, indices=[5, 0, 0]), t.gather(x, indices=[1, 2, 3])), axis=1)
    joined = joined if norm_first else t.layer_norm(joined, axes=[-1])
    assert "gather" not in t.check(t.linear(joined, weight=t.weight(11, 40)))


def test_a_gather_that_repeats_rows_is_not_taken_for_a_permutation(tracer):
    t = tracer()
    y = t.gather(t.linear(t.input(3, 16), weight=t.weight(16, 16)), indices=[0, 0, 2])
    assert "gather" in t.check(t.add(y, t.input(3, 16)))


def test_a_result_that_is_read_twice_is_not_fused_away(tracer):
    t = tracer()
    y = t.linear(t.input(4, 8), weight=t.weight(5, 8))
    assert t.check(t.relu(y), y) == ["dense_kernel", "relu"]


def test_flexible_sizes_broadcast_or_are_refused(tracer):
    t = tracer()
    t.flexible_size = 7
    weight = t.weight(5, 8)
    run = t.plan(t.add(t.linear(t.input(7, 8), weight=weight), t.input(7, 5)))
    for rows, addend_rows in (1, 4), (4, 1), (0, 0):
        x, addend = t.normal(rows, 8), t.normal(addend_rows, 5)
        np.testing.assert_allclose(run(x, addend)[0], x @ weight.T + addend, atol=1e-5)
    for x, addend in (t.normal(3, 8), t.normal(4, 5)), (t.normal(3, 9), t.normal(3, 5)):
        with pytest.raises(InputError):
            run(x, addend)


@given(st.integers(1, 40), st.integers(1, 200))
def test_layer_norm_under_a_large_mean(tracer, rows, width):
    t = tracer()
    y = t.layer_norm(t.input(value=t.normal(rows, width) + 50), axes=[-1], gamma=t.normal(width), epsilon=0.1)
    assert t.check(y, tolerance=1e-4) == ["layer_norm_kernel"]
