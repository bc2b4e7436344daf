"""The vocoder in fixed shapes, which the Neural Engine takes: padded, and with time folded into rows."""

from __future__ import annotations

import numpy as np
from coremltools.converters.mil import Builder as mb

from sonant_models.builder.weights import Var, Weights
from sonant_models.kokoro.networks.decoder import coarse_features, finish
from sonant_models.kokoro.networks.styled import TimeAxis

_STRIDE, _PAD = 6, 3  # of the last upsampling


class PaddedTimeAxis(TimeAxis):
    """The layers for a padded signal, masked so that padding does not change the result.

    Each mask is 1 over the real signal and 0 over the padding.
    """

    def __init__(self, masks: list[Var]) -> None:
        self._masks = {mask.shape[2:]: mask for mask in masks}

    def masked(self, x: Var) -> Var:
        return mb.mul(x=x, y=self._masks[x.shape[2:]])

    def normalize(self, x: Var) -> Var:
        """Instance norm over the real signal only.

        Zero padding leaves a centred signal's mean at zero and scales its variance by the real share, which
        is undone here.
        """
        axes = list(range(2, x.rank))
        share = mb.reduce_mean(x=self._masks[x.shape[2:]], axes=axes, keep_dims=True)
        mean = mb.real_div(x=mb.reduce_mean(x=self.masked(x), axes=axes, keep_dims=True), y=share)
        root = mb.sqrt(x=share)
        return mb.mul(x=super().normalize(mb.real_div(x=self.masked(mb.sub(x=x, y=mean)), y=root)), y=root)

    def conv(self, w: Weights, x: Var, dilation: int = 1) -> Var:
        if x.rank == 3:
            return super().conv(w, x, dilation)
        weight = w.array("weight")
        x = with_halos(self.masked(x), dilation * (weight.shape[2] // 2))
        return mb.conv(x=x, weight=weight[:, :, None], bias=w["bias"], dilations=[1, dilation])


def with_halos(x: Var, width: int) -> Var:
    """Extend each row of [1, channels, rows, time] by `width` samples from its neighbouring rows."""
    _, channels, rows, length = x.shape
    size, nothing = [1, channels, rows - 1, width], np.zeros((1, channels, 1, width), np.float32)
    ends = mb.slice_by_size(x=x, begin=[0, 0, 0, length - width], size=size)
    starts = mb.slice_by_size(x=x, begin=[0, 0, 1, 0], size=size)
    before, after = mb.concat(values=[nothing, ends], axis=2), mb.concat(values=[starts, nothing], axis=2)
    return mb.concat(values=[before, x, after], axis=3)


def vocoder(
    weights: Weights,
    F0_curve: Var,
    N_pred: Var,
    asr: Var,
    style_timbre: Var,
    x_source_0: Var,
    x_source_1: Var,
    **masks: Var,
) -> dict[str, Var]:
    time, w = PaddedTimeAxis(list(masks.values())), weights / "decoder.decoder.generator"
    _, channels, rows, length = x_source_1.shape
    x = time.masked(coarse_features(weights, time, F0_curve, N_pred, asr, style_timbre, x_source_0))
    x = with_halos(mb.reshape(x=x, shape=[1, x.shape[1], rows, -1]), 1)
    x = mb.conv_transpose(
        x=x, weight=w.array("ups.1.weight")[:, :, None], bias=w["ups.1.bias"], strides=[1, _STRIDE]
    )
    # Past the halo and the padding, less one: the listing puts a reflected sample first.
    x = mb.slice_by_size(x=x, begin=[0, 0, 0, _STRIDE + _PAD - 1], size=[1, channels, rows, length])
    first, reflection = (mb.slice_by_size(x=x, begin=[0, 0, 0, t], size=[1, channels, 1, 1]) for t in (0, 2))
    only_first = np.eye(1, rows * length, dtype=np.float32).reshape(1, 1, rows, length)
    x = mb.add(x=x, y=mb.mul(x=mb.sub(x=reflection, y=first), y=only_first))
    return finish(weights, time, mb.add(x=x, y=x_source_1), style_timbre)
