"""Bringing a voice to a loudness (ITU-R BS.1770), under a true peak, a piece at a time.

A piece gets one gain, from all that its voice has said in the last minute, itself included. So the gain
moves only in the silence between pieces, and less as the speech goes on: a soft sentence stays soft.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sonant import limits
from sonant.errors import InvalidInput
from sonant.speech.formats import Samples

DEFAULT_LUFS = -20.0
CEILING_DB = -4.0  # lossy codecs overshoot, and -3 dB must hold after them
LEAST_HEADROOM_DB = 12.0  # speech cannot be limited further, so above -16 LUFS the ceiling rises

_STEP_SECONDS, _STEPS_PER_BLOCK = 0.1, 4
_REMEMBERED_STEPS = 600
_SILENT_POWER = 10 ** (-70 / 10)
_MAX_GAIN = 10 ** (30 / 20)
_LIMITER_STEP_SECONDS, _LIMITER_REACH_STEPS = 0.002, 8
_MAKE_UP_FACTORS = (1, 1.5, 2, 2, 0)  # on each round's shortfall in dB: more gain is limited more
_CLOSE_ENOUGH = 10 ** (0.15 / 20)
# The standard's two filters at 48 kHz, as (numerator, denominator): a shelf for the head, and a high pass.
_K_WEIGHTING = (
    ((1.53512485958697, -2.69169618940638, 1.19839281085285), (1, -1.69065929318241, 0.73248077421585)),
    ((1, -2, 1), (1, -1.99004745483398, 0.99007225036621)),
)
_SINC_REACH = 12
_distances = np.arange(-_SINC_REACH, _SINC_REACH + 1)[:, None] - np.arange(-3, 4) / 4
_BETWEEN_SAMPLES = (np.sinc(_distances) * np.sinc(_distances / (_SINC_REACH + 1))).astype(np.float32)

Powers = NDArray[np.float64]


def check_loudness(lufs: float) -> None:
    if not limits.MIN_LOUDNESS_LUFS <= lufs <= limits.MAX_LOUDNESS_LUFS:
        raise InvalidInput(
            f"The loudness must be from {limits.MIN_LOUDNESS_LUFS} to {limits.MAX_LOUDNESS_LUFS} LUFS, "
            f"not {lufs:g}."
        )


class Leveller:
    """Brings one voice to a steady loudness. It must be given that voice's pieces in order."""

    def __init__(self, lufs: float, sample_rate: int) -> None:
        self._wanted_power = 10 ** (lufs / 10)
        self._ceiling = 10 ** (max(CEILING_DB, lufs + LEAST_HEADROOM_DB) / 20)
        self._sample_rate = sample_rate
        self._heard: Powers = np.zeros(0)

    def level(self, samples: Samples) -> Samples:
        powers = _step_powers(samples, self._sample_rate)
        self._heard = np.concatenate([self._heard[-_REMEMBERED_STEPS:], powers])
        gain = wanted = min(float(np.sqrt(self._wanted_power / _gated_power(self._heard))), _MAX_GAIN)
        for factor in _MAKE_UP_FACTORS:
            louder = samples * np.float32(gain)
            limited = _limited(louder, self._ceiling, self._sample_rate)
            if limited is louder:
                break
            kept = _gated_power(_step_powers(limited, self._sample_rate)) / _gated_power(powers)
            shortfall = wanted / float(np.sqrt(kept))  # what the limiter took
            if shortfall < _CLOSE_ENOUGH:
                break
            gain *= shortfall**factor
        return limited


@cache
def _bin_weights(length: int, sample_rate: int) -> Powers:
    """The weights that turn a step's squared spectrum into its power, scaled so that 1 is 0 LUFS."""
    hertz = np.fft.rfftfreq(length, 1 / sample_rate).clip(max=24_000)
    z = np.exp(2j * np.pi * hertz / 48_000)
    response = np.prod([np.polyval(above, z) / np.polyval(below, z) for above, below in _K_WEIGHTING], axis=0)
    return np.asarray(np.abs(response) ** 2 * (2 / length**2) * 10 ** (-0.691 / 10))


def _step_powers(samples: Samples, sample_rate: int) -> Powers:
    """Spectra are weighted, since SciPy's filters take longer to import than a sentence takes to say."""
    length = round(_STEP_SECONDS * sample_rate)
    steps = np.zeros((max(1, round(len(samples) / length)), length), np.float32)
    steps.reshape(-1)[: len(samples)] = samples[: steps.size]
    spectra = np.fft.rfft(steps)
    return np.asarray(
        np.einsum("sb,b->s", spectra.real**2 + spectra.imag**2, _bin_weights(length, sample_rate))
    )


def _gated_power(steps: Powers) -> float:
    """The mean over the blocks that are neither silent nor 10 dB under the rest."""
    blocks = sliding_window_view(steps, min(_STEPS_PER_BLOCK, len(steps))).mean(axis=1)
    blocks = blocks[blocks > _SILENT_POWER]
    return float(blocks[blocks > blocks.mean() / 10].mean()) if len(blocks) else _SILENT_POWER


def _limited(samples: Samples, ceiling: float, sample_rate: int) -> Samples:
    """Turn the samples down smoothly around each peak above the ceiling. With none, they are unchanged."""
    loud = np.flatnonzero(np.abs(samples) > ceiling / 2)
    if not len(loud):
        return samples
    around = sliding_window_view(np.pad(samples, _SINC_REACH), 2 * _SINC_REACH + 1)[loud]
    peaks = np.abs(np.einsum("nt,tp->np", around, _BETWEEN_SAMPLES)).max(axis=1)
    if peaks.max() <= ceiling:
        return samples
    step, reach = round(_LIMITER_STEP_SECONDS * sample_rate), _LIMITER_REACH_STEPS
    allowed = np.ones(len(samples) // step + 1)
    np.minimum.at(allowed, loud // step, ceiling / peaks)
    # Holding each dip a step wider than it is then smoothed keeps its full depth at the peak.
    held = sliding_window_view(np.pad(allowed, 2 * reach + 1, constant_values=1), 2 * reach + 3).min(axis=1)
    window = np.hanning(2 * reach + 1)
    smooth = np.convolve(held, window / window.sum(), "valid")
    gains = np.interp(np.arange(len(samples)), (np.arange(len(smooth)) + 0.5) * step, smooth)
    return np.asarray(samples * gains, np.float32)
