"""Small, varied inputs for the encoders, on which devices and precisions are checked."""

import numpy as np
from numpy.typing import NDArray

from sonant_models.clap.constants import MEL_BANDS, SILENCE_DB, WINDOW_FRAMES
from sonant_models.package import Loader

_DOG_BARKS_IDS = [0, 102, 2335, 2003, 2258, 11, 5, 4472, 2]  # "a dog barks in the distance"
_TIME, _BAND = np.linspace(0, 1, WINDOW_FRAMES)[:, None], np.linspace(0, 1, MEL_BANDS)


def pulsing_tone(load: Loader) -> None:
    tone = 45 * np.exp(-((12 * (_BAND - _TIME)) ** 2)) * (np.sin(60 * _TIME) > 0)
    _hear(load, tone - 20 - 25 * _BAND)


def knocks_in_silence(load: Loader) -> None:
    _hear(load, 30 - 40 * _BAND - 400 * (6 * _TIME % 1))


def faint_hum_of_a_telephone(load: Loader) -> None:
    _hear(load, np.where(_BAND < 0.6, 15 * np.cos(40 * _BAND) - 55, 2 * SILENCE_DB) + 0 * _TIME)


def _hear(load: Loader, decibels: NDArray[np.float64]) -> None:
    features = (decibels + np.random.default_rng(0).normal(0, 4, decibels.shape)).clip(min=SILENCE_DB)
    load("clap_audio").predict({"input_features": features[None, None].astype(np.float32)})


def caption(load: Loader) -> None:
    load("clap_text").predict({"input_ids": np.array([_DOG_BARKS_IDS], np.int32)})


def jumble_of_words(load: Loader) -> None:
    ids = [0, *np.random.default_rng(0).integers(4, 30_000, 40), 2]
    load("clap_text").predict({"input_ids": np.array([ids], np.int32)})
