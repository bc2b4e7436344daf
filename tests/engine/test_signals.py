import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milrun import InputError
from milrun.kernels.channelwise import table
from milrun.kernels.dense import Dense
from milrun.kernels.integers import WeightFormat
from milrun.kernels.layers import Conv, Geometry
from milrun.kernels.plane_weights import PlaneWeights
from milrun.kernels.tiled_conv import SignalConv
from milrun.kernels.tilings import TILINGS
from milrun.kernels.weights import lanes, pack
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
    direct = Conv(Dense(packed, lanes(bias)), Geometry((taps,), (1,), (dilation,), "custom", pad))
    conv = SignalConv(direct, PlaneWeights(packed, taps, format))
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
