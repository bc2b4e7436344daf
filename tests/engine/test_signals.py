import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from milrun import InputError
from milrun.kernels.channelwise import table
from milrun.kernels.dense import Dense
from milrun.kernels.integers import WeightFormat
from milrun.kernels.layers import Conv, Geometry
from milrun.kernels.plane_weights import PlaneWeights
from milrun.kernels.tiled_conv import SignalConv
from milrun.kernels.tilings import TILINGS
from milrun.kernels.weights import pack, pad_to_vectors
from milrun.ops import OPS

SQUARES = {
    "cos": lambda t, x, alpha: t.add(t.mul(t.cos(t.mul(x, 2 * alpha)), -0.5), 0.5),
    "pow": lambda t, x, alpha: t.pow(t.sin(t.mul(alpha, x)), 2.0),
    "square": lambda t, x, alpha: t.square(t.sin(t.mul(x, alpha))),
}


def snake(t, x, form="cos"):
    alpha = t.normal(1, x.shape[1], 1, scale=2)
    return t.add(x, t.mul(SQUARES[form](t, x, alpha), 1 / alpha))


def adain(t, x):
    channels = x.shape[1]
    y = t.instance_norm(x, gamma=t.normal(channels), beta=t.normal(channels), epsilon=1e-2)
    return t.add(t.mul(t.input(1, channels, 1), y), t.input(1, channels, 1))


def convolve(tiling, x, weight, bias, dilation, pad, format):
    taps = weight.shape[2]
    packed = pack(weight, format=min(format, WeightFormat.INT16))
    direct = Conv(Dense(packed, pad_to_vectors(bias)), Geometry((taps,), (1,), (dilation,), "custom", pad))
    conv = SignalConv(direct, PlaneWeights(packed, taps, format, (tiling,)))
    length = x.shape[2] + sum(pad) - (taps - 1) * dilation
    expected = OPS["conv"](x, weight, bias, pad_type="custom", pad=pad, dilations=[dilation])
    return conv.by_tiles(tiling, x, (), table(x.shape[1]), pad[0], length), expected


each_tiling = pytest.mark.parametrize("tiling", TILINGS, ids=lambda tiling: str(tiling.points))
each_rounding = pytest.mark.parametrize("format", [WeightFormat.INT16, WeightFormat.INT8])


def draw_conv(t, data, tiling, channel_step):
    taps, dilation = data.draw(st.sampled_from(tiling.taps)), data.draw(st.integers(1, 9))
    channels, outputs = channel_step * data.draw(st.integers(1, 70)), data.draw(st.integers(1, 70))
    before = data.draw(st.integers(0, (taps - 1) * dilation))
    x = t.normal(1, channels, data.draw(st.integers(1, 2500)))
    pad = before, (taps - 1) * dilation - before + 2
    return x, t.weight(outputs, channels, taps), t.normal(outputs), dilation, pad


@each_tiling
@given(data=st.data())
def test_each_tiling_is_a_convolution(tracer, tiling, data):
    result, expected = convolve(tiling, *draw_conv(tracer(), data, tiling, 1), WeightFormat.FLOAT32)
    np.testing.assert_allclose(result, expected, atol=1e-4)


@each_tiling
@each_rounding
@settings(max_examples=8)
@given(data=st.data())
def test_each_tiling_is_nearly_a_convolution_in_integers(tracer, tiling, format, data):
    """The signal has a variance of one."""
    result, expected = convolve(tiling, *draw_conv(tracer(), data, tiling, 2), format)
    noise = 0.02 if format is WeightFormat.INT8 and not tiling.is_winograd else 0.002
    assert np.std(result - expected) < noise
    np.testing.assert_allclose(result, expected, atol=15 * noise)


@each_tiling
@each_rounding
def test_quiet_passages_keep_their_accuracy_and_the_loudest_sums_fit(tracer, tiling, format):
    """Constant samples times constant weights put all their energy in one plane."""
    t, taps = tracer(), tiling.taps[-1]
    x = np.concatenate([np.full((1, 256, 300), 1e4), t.normal(1, 256, 300, scale=1e-6)], 2, dtype=np.float32)
    weight = np.concatenate([np.full((8, 256, taps), -3), t.weight(8, 256, taps)], dtype=np.float32)
    result, expected = convolve(tiling, x, weight, np.zeros(16, np.float32), 1, (0, 0), format)
    np.testing.assert_allclose(result[0, :8, :250], expected[0, :8, :250], rtol=0.01)
    assert np.std((result - expected)[0, 8:, 340:]) < 0.03 * np.std(expected[0, 8:, 340:])


@each_rounding
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.filterwarnings("ignore")
def test_rounding_does_not_hide_what_is_not_finite(tracer, format, bad):
    t = tracer()
    x = t.normal(1, 64, 400)
    x[0, 37, 200] = bad
    result, expected = convolve(TILINGS[-1], x, t.weight(64, 64, 7), t.normal(64), 1, (3, 3), format)
    assert not np.isfinite(result[~np.isfinite(expected)]).any()
    assert np.isfinite(result[:, :, :160]).all()


@given(
    st.integers(16, 70), st.integers(2, 3000), st.sampled_from([3, 5, 7, 11]), st.sampled_from(list(SQUARES))
)
def test_a_vocoder_block_is_two_kernels(tracer, channels, length, taps, form):
    t = tracer()
    x = y = t.input(1, channels, length)
    for dilation in 3, 1:
        weights = {"weight": t.weight(channels, channels, taps), "bias": t.normal(channels)}
        y = t.conv(snake(t, adain(t, y), form), dilations=[dilation], pad_type="same", **weights)
    kinds = t.check(t.add(t.input(1, channels, length), t.add(y, x)), tolerance=1e-4)
    assert [kind for kind in kinds if kind not in ("mul", "add", "standardizer")] == [
        "moments",
        *["tiled_conv_kernel"] * 2,
    ]
    assert kinds[-1] == "tiled_conv_kernel"


@given(st.integers(16, 70), st.integers(100, 5000))
def test_instance_norm_under_a_large_mean(tracer, channels, length):
    t = tracer()
    y = t.instance_norm(t.input(value=t.normal(1, channels, length) + 300))
    assert "channelwise" in t.check(t.leaky_relu(y, alpha=0.2), tolerance=1e-4)


def test_snake_holds_for_large_angles(tracer):
    t = tracer()
    assert t.check(snake(t, t.input(value=t.normal(1, 16, 999, scale=30))), tolerance=2e-6) == ["channelwise"]


def test_a_scaled_signal_is_activated_in_one_pass(tracer):
    t = tracer()
    assert t.check(t.leaky_relu(t.mul(t.input(1, 20, 99), -0.3), alpha=0.1)) == ["channelwise"]


def test_flexible_lengths_broadcast_or_are_refused(tracer):
    t = tracer()
    t.flexible_size = 9
    weight = t.weight(16, 16, 7)
    run = t.plan(t.add(t.conv(t.input(1, 16, 9), weight=weight, pad_type="same"), t.input(1, 16, 9)))
    assert t.kinds == ["tiled_conv_kernel"]
    for length, addend_length in (1, 30), (30, 1):
        x, addend = t.normal(1, 16, length), t.normal(1, 16, addend_length)
        np.testing.assert_allclose(
            run(x, addend)[0], OPS["conv"](x, weight, pad_type="same") + addend, atol=1e-5
        )
    with pytest.raises(InputError):
        run(t.normal(1, 16, 30), t.normal(1, 16, 29))


@given(st.integers(16, 70), st.lists(st.integers(1, 900), min_size=1, max_size=3), st.booleans())
def test_a_sum_takes_in_the_concatenation_before_it(tracer, channels, lengths, channels_last):
    t = tracer()
    parts = tuple(t.input(1, channels, length) for length in lengths)
    assume(sum(lengths) > 1)
    addend = t.normal(1, channels, sum(lengths))
    addend = t.input(value=np.asfortranarray(addend) if channels_last else addend)
    assert t.check(t.add(t.concat(values=parts, axis=2), addend)) == ["signal_sum"]


def test_the_mean_of_a_signal_comes_from_its_moments(tracer):
    t = tracer()
    y = t.conv(t.input(1, 20, 700), weight=t.weight(20, 20, 5), bias=t.normal(20))
    means = t.reduce_mean(y, axes=[1, 2]), t.reduce_mean(y, axes=[2])
    assert t.check(*means, t.instance_norm(y)).count("reduce_mean") == 1


@pytest.mark.parametrize("kept", ["nothing", "itself", "a view", "a later reader"])
@pytest.mark.parametrize("producer", ["tiles", "direct", "sum", "activation"])
def test_an_addend_is_overwritten_only_when_it_is_spent(tracer, producer, kept):
    t = tracer()

    def conv(x):
        return t.conv(x, weight=t.weight(32, 32, 7), pad_type="same")

    x = t.input(1, 32, 900)
    first = {
        "tiles": conv,
        "direct": lambda x: t.conv(x, weight=t.weight(32, 32, 1)),
        "sum": lambda x: t.add(x, x),
        "activation": t.relu,
    }[producer](x)
    view = t.transpose(first, perm=[0, 2, 1])
    second = t.add(conv(conv(first)), first)
    others = {"nothing": [], "itself": [first], "a view": [view], "a later reader": [conv(first)]}[kept]
    third = t.add(conv(second), second)  # reads its addend's neighbours too
    before = t.values[x].copy()
    t.check(t.add(conv(third), x), *others)
    np.testing.assert_array_equal(t.values[x], before)
    assert sum(getattr(op.function, "reusable_addend", None) is not None for op in t.planned) == (not others)


@given(st.integers(1, 4), st.integers(1, 5), st.integers(0, 2), st.integers(4, 30), st.booleans())
def test_conv_transpose_of_each_channel(tracer, stride, taps, crop, length, biased):
    t = tracer()
    weights = {"weight": t.normal(7, 1, taps), "bias": t.normal(7) if biased else None}
    geometry = {"strides": [stride], "groups": 7, "pad_type": "custom", "pad": [crop, 1]}
    assert t.check(t.conv_transpose(t.input(2, 7, length), **weights, **geometry)) == ["spread_taps"]


@pytest.mark.parametrize(("down", "across"), [(2, 1), (1, 3), (4, 2), (1.5, 2)])
def test_upsampling(tracer, down, across):
    t = tracer()
    y = t.upsample_nearest_neighbor(t.input(2, 5, 6, 7), scale_factor_height=down, scale_factor_width=across)
    assert (t.check(y) == ["repeat_pixels"]) == (down != 1.5)
