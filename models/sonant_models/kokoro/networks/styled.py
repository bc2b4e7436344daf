"""Kokoro's convolutional layers, over [1, channels, time], which a style vector steers (StyleTTS 2)."""

from __future__ import annotations

import numpy as np
from coremltools.converters.mil import Builder as mb

from sonant_models.builder.layers import linear
from sonant_models.builder.weights import Var, Weights


def conv(w: Weights, x: Var, dilation: int = 1, stride: int = 1, pad: int | None = None) -> Var:
    if pad is None:
        pad = dilation * (w["weight"].shape[2] // 2)
    return mb.conv(
        x=x,
        weight=w["weight"],
        bias=w.get("bias"),
        strides=[stride],
        dilations=[dilation],
        pad_type="custom",
        pad=[pad, pad],
    )


def conv_transpose(w: Weights, x: Var, stride: int, pad: int, groups: int = 1) -> Var:
    return mb.conv_transpose(
        x=x,
        weight=w["weight"],
        bias=w["bias"],
        strides=[stride],
        groups=groups,
        pad_type="custom",
        pad=[pad, pad],
    )


def modulate(w: Weights, x: Var, style: Var, axis: int) -> Var:
    """Scale and shift each channel by amounts that the style gives."""
    channels = x.shape[axis]
    shape = [2 * channels if index == axis else 1 for index in range(x.rank)]
    gamma, beta = mb.split(
        x=mb.reshape(x=linear(w / "fc", style), shape=shape), split_sizes=[channels] * 2, axis=axis
    )
    return mb.add(x=mb.mul(x=mb.add(x=gamma, y=1.0), y=x), y=beta)


class TimeAxis:
    """The layers whose result depends on where the signal ends, for a signal with no padding."""

    def masked(self, x: Var) -> Var:
        return x

    def normalize(self, x: Var) -> Var:
        ones = np.ones(x.shape[1], np.float32)
        return mb.instance_norm(x=x, gamma=ones, beta=0 * ones, epsilon=1e-5)

    def conv(self, w: Weights, x: Var, dilation: int = 1) -> Var:
        return conv(w, self.masked(x), dilation)


def adain(w: Weights, time: TimeAxis, x: Var, style: Var) -> Var:
    return modulate(w, time.normalize(x), style, axis=1)


def snake(w: Weights, name: str, x: Var) -> Var:
    """x + sin²(αx) / α, with the square written as a cosine."""
    alpha = w.array(name).reshape(1, -1, *[1] * (x.rank - 2))
    square = mb.add(x=mb.mul(x=mb.cos(x=mb.mul(x=x, y=2 * alpha)), y=-0.5), y=0.5)
    return mb.add(x=x, y=mb.mul(x=square, y=1 / alpha))


def adain_block(w: Weights, time: TimeAxis, x: Var, style: Var) -> Var:
    """A residual block. One that has a `pool` doubles the length."""
    y = mb.leaky_relu(x=adain(w / "norm1", time, x, style), alpha=0.2)
    if "pool.weight" in w:
        y = conv_transpose(w / "pool", time.masked(y), stride=2, pad=0, groups=y.shape[1])
        y = mb.slice_by_index(
            x=y, begin=[0, 0, 1], end=[0, 0, 0], begin_mask=[True, True, False], end_mask=[True] * 3
        )
        x = mb.upsample_nearest_neighbor(
            x=mb.expand_dims(x=x, axes=[3]), scale_factor_height=2, scale_factor_width=1
        )
        x = mb.squeeze(x=x, axes=[3])
    y = time.conv(w / "conv1", y)
    y = time.conv(w / "conv2", mb.leaky_relu(x=adain(w / "norm2", time, y, style), alpha=0.2))
    shortcut = conv(w / "conv1x1", x) if "conv1x1.weight" in w else x
    return mb.mul(x=mb.add(x=y, y=shortcut), y=0.5**0.5)


def snake_block(w: Weights, time: TimeAxis, x: Var, style: Var) -> Var:
    for i, dilation in enumerate((1, 3, 5)):
        y = snake(w, f"alpha1.{i}", adain(w / f"adain1.{i}", time, x, style))
        y = time.conv(w / f"convs1.{i}", y, dilation)
        y = snake(w, f"alpha2.{i}", adain(w / f"adain2.{i}", time, y, style))
        x = mb.add(x=time.conv(w / f"convs2.{i}", y), y=x)
    return x
