"""A small, realistic run of each group. The inputs that its packages see are kept, to check devices with."""

from __future__ import annotations

import numpy as np

from sonant_models import kokoro
from sonant_models.package import Loader

_DOG_BARKS_IDS = [0, 102, 2335, 2003, 2258, 11, 5, 4472, 2]  # "a dog barks in the distance"
_HELLO_WORLD_IDS = [0, 50, 83, 54, 156, 31, 16, 65, 156, 87, 123, 54, 46, 4, 0]  # "həlˈO wˈɜɹld."


def hear(load: Loader) -> None:
    """A rising tone that pulses, over noise."""
    time, band = np.linspace(0, 1, 1001)[:, None], np.linspace(0, 1, 64)
    tone = 45 * np.exp(-((12 * (band - time)) ** 2)) * (np.sin(60 * time) > 0)
    decibels = tone - 20 - 25 * band + np.random.default_rng(0).normal(0, 4, tone.shape)
    load("clap_audio").predict({"input_features": decibels[None, None].astype(np.float32)})


def read(load: Loader) -> None:
    load("clap_text").predict({"input_ids": np.array([_DOG_BARKS_IDS], np.int32)})


def speak(load: Loader) -> None:
    style = np.random.default_rng(0).normal(0, 0.1, 256).astype(np.float32)
    kokoro.speak(load, kokoro.encode(load, _HELLO_WORLD_IDS, style, speed=1.0))
