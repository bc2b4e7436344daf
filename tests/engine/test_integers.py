import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milrun.kernels import integers

SNR_DB = {"int16": (60, 100), "int8": (33, 50)}  # the upper bound shows that they were rounded
each_kind = pytest.mark.parametrize("products", SNR_DB)


def snr_db(result, expected, axis=-1):
    result, expected = result.astype(float), expected.astype(float)
    return 10 * np.log10(np.square(expected).sum(axis) / np.square(result - expected).sum(axis))


@each_kind
@given(
    rows=st.integers(2, 200), depth=st.integers(64, 3200), columns=st.integers(64, 300), norm=st.booleans()
)
def test_each_row_keeps_its_accuracy_at_any_scale(tracer, products, rows, depth, columns, norm):
    t = tracer()
    x = t.normal(rows, depth) * np.logspace(-6, 6, rows, dtype=np.float32)[:, None]
    y = t.layer_norm(t.input(value=x), axes=[-1]) if norm else t.input(value=x)
    y = t.linear(y, weight=t.weight(columns, depth))
    least, most = SNR_DB[products]
    assert least < snr_db(t.plan(y, products=products)(x)[0], t.values[y]).min() < most


@each_kind
@pytest.mark.parametrize("sign", [1, -1])
def test_rows_of_one_sign(tracer, products, sign):
    t = tracer()
    x = sign * np.abs(t.normal(9, 100))
    y = t.linear(t.input(value=x), weight=t.weight(70, 100))
    assert snr_db(t.plan(y, products=products)(x)[0], t.values[y]).min() > SNR_DB[products][0]


@each_kind
def test_a_few_large_features_do_not_spoil_the_rest(tracer, products):
    t = tracer()
    x, weight = t.normal(40, 256), t.weight(70, 256)
    x[:, 3], weight[:, 200] = 20, 20 * weight[:, 200]
    x[:, 200], weight[:, 3] = 0, 0
    y = t.linear(t.input(value=x), weight=weight)
    units = [np.abs(each).max(axis=1, keepdims=True) / 127 for each in (x, weight)]
    plain_bytes = (np.rint(x / units[0]) * units[0]) @ (np.rint(weight / units[1]) * units[1]).T
    result = t.plan(y, products=products)(x)[0]
    assert snr_db(result, t.values[y], None) > snr_db(plain_bytes, t.values[y], None) + 4


@each_kind
def test_the_largest_sums_do_not_overflow(tracer, products):
    """A row times itself reaches the bound, and so does one that is a lone spike."""
    t = tracer()
    depth = integers.MOST_DEPTH
    x = np.concatenate([np.ones((1, depth)), -np.eye(1, depth), t.normal(62, depth)], dtype=np.float32)
    y = t.linear(t.input(value=x), weight=x)
    rounding = {"int16": 2e-3, "int8": 1 / 250}[products]  # for a spike in bytes, half a step
    np.testing.assert_allclose(np.diag(t.plan(y, products=products)(x)[0]), np.diag(t.values[y]), rounding)


@pytest.mark.parametrize("products", [*SNR_DB, "int7"])
def test_zeros_stay_exact_and_what_is_not_finite_shows(tracer, products):
    t = tracer()
    x, bias = np.zeros((4, 128), np.float32), t.normal(128)
    run = t.plan(t.linear(t.input(value=x), weight=t.weight(128, 128), bias=bias), products=products)
    x[1, 5], x[2, 60], x[3, 0] = np.nan, np.inf, -np.inf
    (result,) = run(x)
    np.testing.assert_array_equal(result[0], bias)
    assert not np.isfinite(result[1:]).any()


@given(
    rows=st.integers(2, 200), blocks=st.integers(4, 130), columns=st.integers(128, 300), norm=st.booleans()
)
def test_each_row_keeps_seven_bits_at_any_scale(tracer, rows, blocks, columns, norm):
    t = tracer()
    x = t.normal(rows, 32 * blocks) * np.logspace(-6, 6, rows, dtype=np.float32)[:, None]
    y = t.layer_norm(t.input(value=x), axes=[-1]) if norm else t.input(value=x)
    y = t.linear(y, weight=t.weight(columns, 32 * blocks))
    assert 30 < snr_db(t.plan(y, products="int7")(x)[0], t.values[y]).min() < 50


@pytest.mark.parametrize("depth", [160, 640, integers.MOST_DEPTH])
def test_no_sum_of_seven_bits_overflows(tracer, depth):
    """Mixing turns spikes into flat rows and flat rows into spikes, and a row times itself is the largest."""
    t = tracer()
    flat, pairs = np.ones((1, depth)), np.eye(1, depth) + np.eye(1, depth, 1)
    stripes = [np.arange(depth)[None] % period == 0 for period in (2, 4, 32)]
    x = np.concatenate([flat, pairs, *stripes, np.eye(1, depth), t.normal(60, depth)], dtype=np.float32)
    x = np.concatenate([x, -x])
    y = t.linear(t.input(value=x), weight=x)
    lengths = np.linalg.norm(x, axis=1)
    assert (np.abs(t.plan(y, products="int7")(x)[0] - t.values[y]) / np.outer(lengths, lengths)).max() < 0.04


@pytest.mark.parametrize("products", ["int7", "int16"])
def test_rows_that_are_gathered_in_short_pieces_spoil_no_other(tracer, products):
    t = tracer()
    x = t.input(1, 8, 16, 8, 24)
    merged = t.reshape(t.transpose(x, perm=[0, 1, 3, 2, 4]), shape=[64, 16 * 24])
    image = t.input(1, 4, 1, 300)
    ys = (
        t.linear(merged, weight=t.weight(128, 16 * 24)),
        t.conv(image, weight=t.weight(64, 4, 1, 16), dilations=[1, 2]),
    )
    for y, result in zip(ys, t.plan(*ys, products=products)(t.values[x], t.values[image]), strict=True):
        assert snr_db(result, t.values[y], None) > 30


def test_layers_that_cannot_take_seven_bits_keep_more(tracer):
    t = tracer()
    x, signal = t.input(9, 130), t.input(1, 64, 50)
    odd = t.linear(x, weight=t.weight(128, 130))
    ys = odd, t.linear(odd, weight=t.weight(96, 128)), t.conv(signal, weight=t.weight(64, 64, 5))
    for y, result in zip(ys, t.plan(*ys, products="int7")(t.values[x], t.values[signal]), strict=True):
        assert snr_db(result, t.values[y], None) > 50


@pytest.mark.parametrize("products", ["int7", "int8"])
def test_the_errors_of_equal_rows_average_out(tracer, products):
    """Against the same weights, so that only the rows' rounding counts."""
    t = tracer()
    x, weight = t.normal(1, 256).repeat(200, axis=0), t.weight(128, 256)
    run = t.plan(t.linear(t.input(value=x), weight=weight), products=products)
    others = t.normal(2000, 256)
    rounded_weight = np.linalg.lstsq(others, run(others)[0])[0]
    (result,), expected = run(x), x[0] @ rounded_weight
    assert snr_db(result.mean(axis=0), expected) > np.median(snr_db(result, expected[None])) + 4


@pytest.mark.parametrize("products", ["int7", "int8", "int16"])
@pytest.mark.parametrize("rows", [2, 8])
def test_a_row_of_a_small_batch_has_the_result_that_it_has_alone(tracer, products, rows):
    t = tracer()
    x = t.normal(rows, 256)
    run = t.plan(t.linear(t.input(value=x), weight=t.weight(128, 256)), products=products)
    np.testing.assert_array_equal(run(x)[0].copy(), [run(row[None])[0][0].copy() for row in x])


@pytest.mark.parametrize("products", ["int7", "int8"])
def test_gelu_after_bytes_adds_no_noise_of_note(tracer, products):
    t = tracer()
    x, bias = t.input(value=np.zeros((2, 128), np.float32)), np.linspace(-40, 40, 2000, dtype=np.float32)
    y = t.gelu(t.linear(x, weight=t.weight(2000, 128), bias=bias))
    np.testing.assert_allclose(t.plan(y, products=products)(t.values[x])[0], t.values[y], rtol=0, atol=2e-4)


@settings(max_examples=10)
@given(st.integers(1, 2), st.integers(32, 50), st.integers(64, 90), st.integers(1, 4), st.integers(1, 3))
def test_convolutions_in_16_bits(tracer, rank, pairs, columns, taps, stride):
    t = tracer()
    x = t.input(1, 2 * pairs, *[11] * rank)
    weight, bias = t.weight(columns, 2 * pairs, *[taps] * rank), t.normal(columns)
    y = t.conv(x, weight=weight, bias=bias, strides=[stride] * rank, pad_type="same")
    assert 55 < snr_db(t.plan(y, products="int16")(t.values[x])[0], t.values[y], None) < 100


@pytest.mark.parametrize(
    ("channels", "taps", "length"),
    [(1026, 3, 50), (70, 9, 700), (130, 5, 9), (65, 7, 300), (70, 3, 700), (70, 2, 90)],
)
def test_a_normalised_convolution_in_8_bits(tracer, channels, taps, length):
    t = tracer()
    x, addend = t.input(1, channels, length), t.input(1, 67, length)
    y = t.conv(t.relu(t.instance_norm(x)), weight=t.weight(67, channels, taps), pad_type="same")
    y = t.instance_norm(t.add(y, addend))
    assert snr_db(t.plan(y, products="int8")(t.values[x], t.values[addend])[0], t.values[y], None) > 35


@pytest.mark.parametrize("declared", ["fp32", "fp16"])
def test_nothing_is_rounded_unless_asked(tracer, declared):
    """Beside one huge feature, integers would lose the others."""
    t = tracer()
    x, weight = t.normal(8, 96), t.weight(96, 96)
    x[:, 0], weight[:, 0] = 30_000, 0
    y = t.linear(t.input(value=x), weight=weight)
    t.ops[-1].inputs["weight"].dtype = declared
    t.check(y)
