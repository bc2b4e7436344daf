"""Detects the spectrograms for which the audio encoder is too inaccurate in bytes.

They are unlike any recording that it was trained on. A digital test tone at 12 kHz has a cosine of 0.995 in
8 bits, and with the faintest noise added, of over 0.9996.
"""

import numpy as np

from sonant_models.clap.constants import SILENCE_DB
from sonant_models.package import Arrays

_FRAME_STEP = 7  # a sample of the frames is enough
_PURE_CONTRAST_DB = 70  # of a frame's loudest band over its median
_PURE_SHARE = 0.25
_FAINT_PEAK_DB = 0  # the spectrogram's peak for a tone at about -50 dBFS


def is_too_pure_or_faint(inputs: Arrays) -> bool:
    features = np.asarray(inputs["input_features"])[0, 0]
    frames = features[::_FRAME_STEP]
    is_pure = frames.max(axis=1) - np.median(frames, axis=1) > _PURE_CONTRAST_DB
    return bool(is_pure.mean() > _PURE_SHARE or SILENCE_DB + 1 < features.max() < _FAINT_PEAK_DB)
