"""Small, realistic runs of the encoders, on which devices and precisions are checked."""

import numpy as np

from sonant_models.clap.constants import MEL_BANDS, WINDOW_FRAMES
from sonant_models.package import Loader

_DOG_BARKS_IDS = [0, 102, 2335, 2003, 2258, 11, 5, 4472, 2]  # "a dog barks in the distance"


def hear(load: Loader) -> None:
    """A rising tone that pulses, over noise."""
    time, band = np.linspace(0, 1, WINDOW_FRAMES)[:, None], np.linspace(0, 1, MEL_BANDS)
    tone = 45 * np.exp(-((12 * (band - time)) ** 2)) * (np.sin(60 * time) > 0)
    decibels = tone - 20 - 25 * band + np.random.default_rng(0).normal(0, 4, tone.shape)
    load("clap_audio").predict({"input_features": decibels[None, None].astype(np.float32)})


def read(load: Loader) -> None:
    load("clap_text").predict({"input_ids": np.array([_DOG_BARKS_IDS], np.int32)})
