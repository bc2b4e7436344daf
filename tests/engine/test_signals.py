import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milrun import InputError
from milrun.kernels.channelwise import table
from milrun.kernels.dense import Dense
from milrun.kernels.gemm import lanes
from milrun.kernels.layers import Conv, Geometry
from milrun.kernels.tiled_conv import SignalConv
from milrun.kernels.tilings import TILINGS
from milrun.kernels.weights import pack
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


@pytest.mark.parametrize("tiling", TILINGS, ids=lambda tiling: str(tiling.points))
@given(data=st.data(), length=st.integers(1, 2500), dilation=st.integers(1, 9))
def test_each_tiling_is_a_convolution(tracer, tiling, data, length, dilation):
    t = tracer()
    taps = data.draw(st.sampled_from(tiling.taps))
    channels, outputs = data.draw(st.tuples(st.integers(1, 70), st.integers(1, 70)))
    before = data.draw(st.integers(0, (taps - 1) * dilation))
    pad = before, (taps - 1) * dilation - before + 2
    x, weight, bias = t.normal(1, channels, length), t.weight(outputs, channels, taps), t.normal(outputs)
    conv = SignalConv(
        Conv(Dense(pack(weight), lanes(bias)), Geometry((taps,), (1,), (dilation,), "custom", pad))
    )
    expected = OPS["conv"](x, weight, bias, pad_type="custom", pad=pad, dilations=[dilation])
    np.testing.assert_allclose(
        conv.by_tiles(tiling, x, (), table(channels), before, length + 2), expected, atol=1e-4
    )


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
