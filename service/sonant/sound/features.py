"""CLAP's front end: a window of samples becomes a log-mel spectrogram of 1001 x 64."""

import math
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sonant.audio import Samples
from sonant.sound.windows import WINDOW_SAMPLES

FFT_SAMPLES = 1024
HOP_SAMPLES = 480
FRAMES = WINDOW_SAMPLES // HOP_SAMPLES + 1
FLOOR_POWER = 1e-10
FULL_SCALE_POWER = FFT_SAMPLES**2 * 3 / 16
"""What the bands of a frame add up to when its samples have an RMS of 1."""

Spectrogram: TypeAlias = NDArray[np.float32]

# 1001 frames are 11 blocks, which fit the cache, of 7 strips, whose products BLAS keeps on one thread.
_BLOCK_FRAMES, _STRIP_FRAMES = 91, 13

# NumPy stays in float32, at a third of the cost, only for a normalised FFT. The taper undoes the 1/n.
_TAPER = (np.hanning(FFT_SAMPLES + 1)[:-1] * FFT_SAMPLES).astype(np.float32)


def log_mel(samples: Samples, mel_bank: Spectrogram) -> Spectrogram:
    """Decibels per frame and band. A short clip is repeated whole, then padded with silence."""
    window = np.zeros(WINDOW_SAMPLES, np.float32)
    repeats = WINDOW_SAMPLES // len(samples)
    window[: repeats * len(samples)].reshape(repeats, -1)[:] = samples
    frames = _frames(np.pad(window, FFT_SAMPLES // 2, mode="reflect"))

    mel = np.zeros((FRAMES, mel_bank.shape[1]), np.float32)
    sounding = (repeats * len(samples) + FFT_SAMPLES) // HOP_SAMPLES  # later frames hold only the padding
    for first in range(0, min(sounding, FRAMES), _BLOCK_FRAMES):
        mel[first : first + _BLOCK_FRAMES] = _power(frames[first : first + _BLOCK_FRAMES], mel_bank)
    return decibels(mel)


def mel_power(blocks: Iterable[Samples], mel_bank: Spectrogram) -> Iterator[Spectrogram]:
    """A stream's power per frame and band, in pieces, with at least one piece for each block.

    Frame n is centred on sample n * HOP_SAMPLES. It waits only for the rest of its strip.
    """
    held = np.zeros(FFT_SAMPLES // 2, np.float32)
    for block in blocks:
        held = np.concatenate([held, block])
        ready = max(len(held) - FFT_SAMPLES + HOP_SAMPLES, 0) // HOP_SAMPLES // _STRIP_FRAMES * _STRIP_FRAMES
        if not ready:
            yield mel_bank[:0]
        for first in range(0, ready, _BLOCK_FRAMES):
            yield _power(_frames(held)[first : min(first + _BLOCK_FRAMES, ready)], mel_bank)
        held = held[ready * HOP_SAMPLES :]
    left = math.ceil((len(held) - FFT_SAMPLES // 2) / HOP_SAMPLES)
    yield _power(_frames(np.pad(held, (0, _BLOCK_FRAMES * HOP_SAMPLES)))[: 2 * _STRIP_FRAMES], mel_bank)[
        :left
    ]


def decibels(power: Spectrogram) -> Spectrogram:
    return 10 * np.log10(np.maximum(power, FLOOR_POWER))


def _frames(samples: Samples) -> Samples:
    return sliding_window_view(samples, FFT_SAMPLES)[::HOP_SAMPLES]


def _power(block: Samples, mel_bank: Spectrogram) -> Spectrogram:
    bins = np.flatnonzero(mel_bank[:, -1])[-1] + 1  # the bank is zero above its top band
    spectrum = np.fft.rfft(block * _TAPER, norm="forward")[:, :bins]
    power = np.square(spectrum.real) + np.square(spectrum.imag)
    mel: Spectrogram = power.reshape(-1, _STRIP_FRAMES, bins) @ mel_bank[:bins]
    return mel.reshape(len(block), -1)
