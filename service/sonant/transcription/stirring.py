"""Sparing the model the faint stirring of a quiet room, which would cost as much to hear as speech."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sonant.audio import Samples
from sonant.transcription.cutting import TICK_SAMPLES

_FAINT_POWER = 10 ** (-30 / 10)  # against full scale
_BAND_EDGES = [3, 9, 18, 30, 48, 80]  # in bins of 50 Hz
_SYLLABLE_TICKS = 9
_SHORTEST_TICKS = 500  # a short one costs little, and may be a word under the noise
_RISE = 10 ** (9 / 10)  # even talk that is 8 dB under the noise rises so far now and then


def is_stirring(samples: Samples) -> bool:
    """Whether an utterance is long and faint, and nothing in it stands out for a syllable's time."""
    ticks = samples[: len(samples) // TICK_SAMPLES * TICK_SAMPLES].reshape(-1, TICK_SAMPLES)
    if len(ticks) < _SHORTEST_TICKS or ticks.var(axis=1).max() > _FAINT_POWER:
        return False
    power = np.square(np.abs(np.fft.rfft(ticks * np.hanning(TICK_SAMPLES))))
    bands = np.add.reduceat(power, _BAND_EDGES, axis=1)
    sustained = np.median(sliding_window_view(bands, _SYLLABLE_TICKS, axis=0), axis=2)
    return bool((sustained <= _RISE * np.quantile(bands, 0.25, axis=0)).all())
