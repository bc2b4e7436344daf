"""Kokoro's decoder: iSTFTNet (Kaneko et al. 2022) with AdaIN and Snake, fed by a harmonic source."""

from __future__ import annotations

from coremltools.converters.mil import Builder as mb

from sonant_models.builder.weights import Var, Weights
from sonant_models.kokoro.networks.styled import TimeAxis, adain_block, conv, conv_transpose, snake_block


def noise(weights: Weights, spectrum: Var, style_timbre: Var) -> dict[str, Var]:
    """Turn the harmonic source's spectrum into features at each of the vocoder's two rates."""
    w = weights / "decoder.decoder.generator"
    coarse = conv(w / "noise_convs.0", spectrum, stride=6, pad=3)
    fine = conv(w / "noise_convs.1", spectrum)
    return {
        "x_source_0": snake_block(w / "noise_res.0", TimeAxis(), coarse, style_timbre),
        "x_source_1": snake_block(w / "noise_res.1", TimeAxis(), fine, style_timbre),
    }


def vocoder(
    weights: Weights,
    F0_curve: Var,
    N_pred: Var,
    asr: Var,
    style_timbre: Var,
    x_source_0: Var,
    x_source_1: Var,
) -> dict[str, Var]:
    x = coarse_features(weights, TimeAxis(), F0_curve, N_pred, asr, style_timbre, x_source_0)
    x = conv_transpose(weights / "decoder.decoder.generator.ups.1", x, stride=6, pad=3)
    reflection = mb.slice_by_index(x=x, begin=[0, 0, 1], end=[1, x.shape[1], 2], end_mask=[True, True, False])
    x = mb.concat(values=[reflection, x], axis=2)
    return finish(weights, TimeAxis(), mb.add(x=x, y=x_source_1), style_timbre)


def coarse_features(
    weights: Weights, time: TimeAxis, F0_curve: Var, N_pred: Var, asr: Var, style: Var, x_source_0: Var
) -> Var:
    """The vocoder up to its last upsampling."""
    w = weights / "decoder.decoder"
    pitch = conv(w / "F0_conv", mb.expand_dims(x=F0_curve, axes=[1]), stride=2)
    energy = conv(w / "N_conv", mb.expand_dims(x=N_pred, axes=[1]), stride=2)
    x = adain_block(w / "encode", time, mb.concat(values=[asr, pitch, energy], axis=1), style)
    text = conv(w / "asr_res.0", asr)
    for i in range(4):
        x = adain_block(w / f"decode.{i}", time, mb.concat(values=[x, text, pitch, energy], axis=1), style)

    w = w / "generator"
    x = conv_transpose(w / "ups.0", time.masked(mb.leaky_relu(x=x, alpha=0.1)), stride=10, pad=5)
    return mb.leaky_relu(x=mean_of_blocks(w, time, 0, mb.add(x=x, y=x_source_0), style), alpha=0.1)


def finish(weights: Weights, time: TimeAxis, x: Var, style: Var) -> dict[str, Var]:
    x = mb.leaky_relu(x=mean_of_blocks(weights / "decoder.decoder.generator", time, 3, x, style), alpha=0.01)
    # Nothing reads the anchor, but without it Core ML takes this stage off the Neural Engine.
    return {"anchor": mb.reduce_mean(x=x, axes=list(range(1, x.rank)), keep_dims=False), "x_pre": x}


def mean_of_blocks(w: Weights, time: TimeAxis, first: int, x: Var, style: Var) -> Var:
    """Average three parallel residual blocks, with kernel sizes 3, 7 and 11."""
    total = snake_block(w / f"resblocks.{first}", time, x, style)
    for i in (first + 1, first + 2):
        total = mb.add(x=total, y=snake_block(w / f"resblocks.{i}", time, x, style))
    return mb.mul(x=total, y=1 / 3)
