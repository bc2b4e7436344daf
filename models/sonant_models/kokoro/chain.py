"""Runs Kokoro's stages in order, with the NumPy steps between them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sonant_models.kokoro.constants import STYLE_SIZE
from sonant_models.package import Loader

ENCODE_STAGES = ("kokoro_albert", "kokoro_duration")
SPEAK_STAGES = (
    "kokoro_text",
    "kokoro_prosody",
    "kokoro_source",
    "kokoro_noise",
    "kokoro_vocoder",
    "kokoro_tail",
)

_HELLO_WORLD_IDS = [0, 50, 83, 54, 156, 31, 16, 65, 156, 87, 123, 54, 46, 4, 0]  # "həlˈO wˈɜɹld."


@dataclass(frozen=True)
class Utterance:
    """Phonemes with their predicted durations, ready to be turned into audio."""

    ids: NDArray[np.int32]
    style: NDArray[np.float32]
    features: NDArray[np.float32]
    durations: NDArray[np.int64]  # frames per token, with the two boundary tokens


def encode(load: Loader, ids: Sequence[int], style: NDArray[np.float32], speed: float) -> Utterance:
    tokens, style = np.array([ids], np.int32), style.reshape(1, 2 * STYLE_SIZE)
    context = load("kokoro_albert").predict({"input_ids": tokens})
    timing = load("kokoro_duration").predict({**context, "style_prosody": style[:, STYLE_SIZE:]})
    durations = np.rint(timing["durations"][0] / np.float32(speed)).clip(min=1).astype(np.int64)
    return Utterance(tokens, style, timing["features"], durations)


def speak(load: Loader, utterance: Utterance) -> NDArray[np.float32]:
    frames = utterance.durations
    timbre = {"style_timbre": utterance.style[:, :STYLE_SIZE]}
    prosody = {"style_prosody": utterance.style[:, STYLE_SIZE:]}
    encoding = load("kokoro_text").predict({"input_ids": utterance.ids})["encoding"]
    curves = load("kokoro_prosody").predict(
        {"features": utterance.features.repeat(frames, axis=1), **prosody}
    )
    # No name holds the spectrum or the sources. They are large, and milrun frees each after its last read.
    decoded = load("kokoro_vocoder").predict(
        load("kokoro_noise").predict(load("kokoro_source").predict({"F0_curve": curves["F0_curve"]}) | timbre)
        | {"asr": encoding.repeat(frames, axis=2), **curves, **timbre}
    )
    samples: NDArray[np.float32] = load("kokoro_tail").predict({"x_pre": decoded["x_pre"]})["waveform"][0]
    return samples


def probe(load: Loader) -> None:
    """A small, realistic run, on which devices and precisions are checked."""
    style = np.random.default_rng(0).normal(0, 0.1, 2 * STYLE_SIZE).astype(np.float32)
    speak(load, encode(load, _HELLO_WORLD_IDS, style, speed=1.0))
