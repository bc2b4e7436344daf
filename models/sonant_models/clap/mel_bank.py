"""The filters from a power spectrum to the encoder's bands. Only the process that builds imports this."""

import librosa
import numpy as np
from numpy.typing import NDArray

from sonant_models.clap.constants import FFT_SAMPLES, MEL_BANDS, MEL_RANGE_HZ, SAMPLE_RATE_HZ


def mel_bank() -> NDArray[np.float32]:
    """[FFT bins, bands]: triangles of height 1 on the HTK mel scale."""
    low, high = MEL_RANGE_HZ
    # These have an area of 1. With `norm=None`, librosa would first spend seconds compiling its utilities.
    bank = librosa.filters.mel(
        sr=SAMPLE_RATE_HZ, n_fft=FFT_SAMPLES, n_mels=MEL_BANDS, fmin=low, fmax=high, htk=True
    )
    edges = librosa.mel_frequencies(MEL_BANDS + 2, fmin=low, fmax=high, htk=True)
    return np.ascontiguousarray(bank.T * (edges[2:] - edges[:-2]) / 2, np.float32)
