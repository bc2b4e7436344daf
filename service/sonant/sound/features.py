"""CLAP's front end: a window of samples becomes a log-mel spectrogram of 1001 x 64."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sonant.sound.decode import Samples
from sonant.sound.windows import WINDOW_SAMPLES

FFT_SAMPLES = 1024
HOP_SAMPLES = 480
FRAMES = WINDOW_SAMPLES // HOP_SAMPLES + 1
FLOOR_POWER = 1e-10

# 1001 frames are 11 blocks, which fit the cache, of 7 strips, whose products BLAS keeps on one thread.
_BLOCK_FRAMES, _STRIPS = 91, 7

# NumPy stays in float32, at a third of the cost, only for a normalised FFT. The taper undoes the 1/n.
_TAPER = (np.hanning(FFT_SAMPLES + 1)[:-1] * FFT_SAMPLES).astype(np.float32)


def log_mel(samples: Samples, mel_bank: NDArray[np.float32]) -> NDArray[np.float32]:
    """Decibels per frame and band. A short clip is repeated whole, then padded with silence."""
    window = np.zeros(WINDOW_SAMPLES, np.float32)
    repeats = WINDOW_SAMPLES // len(samples)
    window[: repeats * len(samples)].reshape(repeats, -1)[:] = samples
    frames = sliding_window_view(np.pad(window, FFT_SAMPLES // 2, mode="reflect"), FFT_SAMPLES)[::HOP_SAMPLES]

    bins = np.flatnonzero(mel_bank.any(axis=1))[-1] + 1  # the bank is zero above its top band
    mel = np.zeros((FRAMES, mel_bank.shape[1]), np.float32)
    sounding = (repeats * len(samples) + FFT_SAMPLES) // HOP_SAMPLES  # later frames hold only the padding
    for first in range(0, min(sounding, FRAMES), _BLOCK_FRAMES):
        block, out = frames[first : first + _BLOCK_FRAMES], mel[first : first + _BLOCK_FRAMES]
        spectrum = np.fft.rfft(block * _TAPER, norm="forward")[:, :bins]
        power = np.square(spectrum.real) + np.square(spectrum.imag)
        out[:] = (power.reshape(_STRIPS, -1, bins) @ mel_bank[:bins]).reshape(out.shape)
    np.log10(np.maximum(mel, FLOOR_POWER, out=mel), out=mel)
    mel *= 10
    return mel
