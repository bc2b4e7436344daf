"""The two ends of Kokoro's decoder: pitch to a harmonic spectrum, and features to a waveform."""

from __future__ import annotations

import numpy as np
from coremltools.converters.mil import Builder as mb

from sonant_models.builder.weights import Var, Weights
from sonant_models.kokoro.constants import BINS, FFT_SAMPLES, HOP_SAMPLES, SAMPLE_RATE_HZ, SAMPLES_PER_STEP
from sonant_models.kokoro.networks.styled import conv

HARMONICS = 9
SINE_AMPLITUDE = 0.1
VOICED_ABOVE_HZ = 10.0


def source(weights: Weights, F0_curve: Var) -> dict[str, Var]:
    """Magnitude and phase of a learned mix of the pitch's harmonics."""
    w = weights / "decoder.decoder.generator.m_source.l_linear"
    pitch = mb.reshape(x=F0_curve, shape=[-1, 1])
    sines = mb.reshape(x=mb.sin(x=harmonic_angles(pitch)), shape=[-1, HARMONICS])
    mix = mb.tanh(x=mb.linear(x=sines, weight=SINE_AMPLITUDE * w.array("weight"), bias=w["bias"]))
    # Unvoiced, the mix rests at a constant. Left in, rounding would choose the phase of the empty bins.
    rest = float(np.tanh(w.array("bias")[0]))
    voiced = mb.cast(x=mb.greater(x=pitch, y=VOICED_ABOVE_HZ), dtype="fp32")
    wave = mb.mul(x=mb.reshape(x=mb.sub(x=mix, y=rest), shape=[-1, SAMPLES_PER_STEP]), y=voiced)
    real, imaginary = stft(mb.reshape(x=wave, shape=[1, 1, -1]), rest)
    magnitude = mb.sqrt(x=mb.add(x=mb.mul(x=real, y=real), y=mb.mul(x=imaginary, y=imaginary)))
    return {"spectrum": mb.concat(values=[magnitude, atan2(imaginary, real)], axis=1)}


def harmonic_angles(pitch: Var) -> Var:
    """[steps, 1] in Hz to [steps, samples * harmonics] in radians, linear between the steps' centres."""
    turns = mb.mul(x=pitch, y=SAMPLES_PER_STEP / SAMPLE_RATE_HZ)
    later = mb.slice_by_index(x=turns, begin=[1, 0], end=[0, 0], end_mask=[True, True])
    still = np.zeros((1, 1), np.float32)
    turns_before, turns_after = (
        mb.concat(values=[still, later], axis=0),
        mb.concat(values=[later, still], axis=0),
    )
    offset = (np.arange(SAMPLES_PER_STEP) + 0.5) / SAMPLES_PER_STEP - 0.5
    ramps = np.stack([np.ones_like(offset), offset.clip(max=0), offset.clip(min=0)], axis=1)
    angles = 2 * np.pi * ramps[:, None] * np.arange(1, HARMONICS + 1)[:, None]
    steps = mb.concat(values=[running_fraction(turns), turns_before, turns_after], axis=1)
    return mb.linear(x=steps, weight=angles.reshape(-1, 3).astype(np.float32))


def running_fraction(turns: Var) -> Var:
    """The cumulative phase, without its whole turns.

    Multiples of 1/1024 are summed apart, since they add exactly in float32, and the remainder stays small.
    """
    coarse = mb.mul(x=mb.floor(x=mb.mul(x=turns, y=1024.0)), y=1 / 1024)
    exact = fraction(mb.cumsum(x=fraction(coarse), axis=0))
    return mb.add(x=exact, y=mb.cumsum(x=mb.sub(x=turns, y=coarse), axis=0))


def fraction(x: Var) -> Var:
    return mb.sub(x=x, y=mb.floor(x=x))


def stft(x: Var, constant: float) -> tuple[Var, Var]:
    """Real and imaginary parts of the centred Hann STFT of `x + constant`."""
    hann = np.hanning(FFT_SAMPLES + 1)[:-1]
    transform = np.fft.rfft(np.diag(hann), axis=0)
    basis = np.concatenate([transform.real, transform.imag])
    real, imaginary = mb.split(
        x=mb.conv(
            x=mb.pad(x=x, pad=[FFT_SAMPLES // 2] * 2, mode="reflect"),
            weight=basis[:, None].astype(np.float32),
            bias=(constant * basis.sum(axis=1).round(9)).astype(np.float32),
            strides=[HOP_SAMPLES],
        ),
        num_splits=2,
        axis=1,
    )
    return real, imaginary


def atan2(y: Var, x: Var) -> Var:
    """The angle in (-pi, pi]. The model needs +pi on the negative axis, where the first and last bins lie."""
    acute = mb.atan(x=mb.real_div(x=y, y=mb.maximum(x=mb.abs(x=x), y=1e-20)))
    half_turn = mb.add(x=mb.mul(x=mb.cast(x=mb.less(x=y, y=0.0), dtype="fp32"), y=-2 * np.pi), y=np.pi)
    return mb.select(cond=mb.less(x=x, y=0.0), a=mb.sub(x=half_turn, y=acute), b=acute)


def tail(weights: Weights, x_pre: Var) -> dict[str, Var]:
    """A spectrum, then its inverse STFT as a convolution with one output channel for each sample of a hop."""
    w = weights / "decoder.decoder.generator"
    log_magnitude, angle = mb.split(x=conv(w / "conv_post", x_pre), num_splits=2, axis=1)
    magnitude, phase = mb.exp(x=log_magnitude), mb.sin(x=angle)
    parts = mb.concat(
        values=[mb.mul(x=magnitude, y=mb.cos(x=phase)), mb.mul(x=magnitude, y=mb.sin(x=phase))], axis=1
    )
    overlap = FFT_SAMPLES // HOP_SAMPLES
    basis = overlap * w.array("stft.istft.stft.inverse_basis").reshape(2 * BINS, overlap, HOP_SAMPLES)
    hops = mb.conv(x=parts, weight=basis[:, ::-1].transpose(2, 0, 1).copy(), pad_type="custom", pad=[1, 1])
    return {"waveform": mb.reshape(x=mb.transpose(x=hops, perm=[0, 2, 1]), shape=[1, -1])}
