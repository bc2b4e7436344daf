"""Kokoro: phonemes to speech, through its packages in turn."""

from __future__ import annotations

import json
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonant_models import catalog
from sonant_models.child import call_once
from sonant_models.errors import InvalidModelInput, StoreError
from sonant_models.package import Loader, Model
from sonant_models.store import ModelStore

SAMPLE_RATE = 24_000
SAMPLES_PER_FRAME = catalog.SAMPLES_PER_FRAME
MAX_FRAMES = catalog.MAX_FRAMES
MAX_PHONEMES = catalog.MAX_TOKENS - 2
STAGES = tuple(package.name for package in catalog.PACKAGES if package.group == "kokoro")

_BOUNDARY_ID = 0
_VOICE_TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class Utterance:
    """Phonemes that have been timed, but not yet spoken."""

    ids: NDArray[np.int32]
    style: NDArray[np.float32]
    features: NDArray[np.float32]
    durations: NDArray[np.int64]  # frames per token, with the two boundary tokens


class Kokoro:
    SAMPLE_RATE = SAMPLE_RATE
    SAMPLES_PER_FRAME = SAMPLES_PER_FRAME
    MAX_FRAMES = MAX_FRAMES
    MAX_PHONEMES = MAX_PHONEMES

    def __init__(self, store: ModelStore) -> None:
        self._store = store
        self._loading: list[Future[Model]] = []

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        """Each symbol's id."""
        text = self._store.asset("kokoro_albert", catalog.KOKORO_TOKENIZER).read_text("utf-8")
        return {
            symbol: id_ for symbol, id_ in json.loads(text)["model"]["vocab"].items() if id_ != _BOUNDARY_ID
        }

    def load(self) -> None:
        """Load every stage now, instead of on first use."""
        self._start_loading()
        for name in STAGES:
            self._store.load(name)

    def encode(self, phonemes: str, voice: NDArray[np.float32], speed: float = 1.0) -> Utterance:
        """The cheap part. `voice` has a style for each number of phonemes."""
        if not 0 < len(phonemes) <= MAX_PHONEMES:
            raise InvalidModelInput(
                f"Kokoro takes 1 to {MAX_PHONEMES} phonemes at once, not {len(phonemes)}."
            )
        if unknown := set(phonemes) - self.vocabulary.keys():
            raise InvalidModelInput(f"{min(unknown)!r} is not in Kokoro's alphabet.")
        self._start_loading()
        ids = [_BOUNDARY_ID, *(self.vocabulary[symbol] for symbol in phonemes), _BOUNDARY_ID]
        return encode(self._store.load, ids, voice[len(phonemes) - 1], speed)

    def speak(self, utterance: Utterance) -> NDArray[np.float32]:
        return speak(self._store.load, utterance)

    def _start_loading(self) -> None:
        """Later stages load while earlier ones run. One that fails will fail again for its caller."""
        if not self._loading:
            self._store.prepare(STAGES[0])
            pool = ThreadPoolExecutor(2, "load")
            self._loading = [pool.submit(self._store.load, name) for name in reversed(STAGES)]
            pool.shutdown(wait=False)


def encode(load: Loader, ids: Sequence[int], style: NDArray[np.float32], speed: float) -> Utterance:
    tokens, style = np.array([ids], np.int32), style.reshape(1, 256)
    context = load("kokoro_albert").predict({"input_ids": tokens})
    timing = load("kokoro_duration").predict({**context, "style_prosody": style[:, 128:]})
    durations = np.rint(timing["durations"][0] / np.float32(speed)).clip(min=1).astype(np.int64)
    return Utterance(tokens, style, timing["features"], durations)


def speak(load: Loader, utterance: Utterance) -> NDArray[np.float32]:
    frames = utterance.durations
    if frames.sum() > MAX_FRAMES:
        raise InvalidModelInput(f"Kokoro speaks at most {MAX_FRAMES} frames at once, not {frames.sum()}.")
    timbre = {"style_timbre": utterance.style[:, :128]}
    encoding = load("kokoro_text").predict({"input_ids": utterance.ids})["encoding"]
    curves = load("kokoro_prosody").predict(
        {"features": utterance.features.repeat(frames, axis=1), "style_prosody": utterance.style[:, 128:]}
    )
    spectrum = load("kokoro_source").predict({"F0_curve": curves["F0_curve"]})
    sources = load("kokoro_noise").predict(spectrum | timbre)
    decoded = load("kokoro_vocoder").predict(
        {"asr": encoding.repeat(frames, axis=2), **curves, **sources, **timbre}
    )
    del sources, spectrum
    samples: NDArray[np.float32] = load("kokoro_tail").predict({"x_pre": decoded["x_pre"]})["waveform"][0]
    return samples


def fetch_voice(name: str) -> Path:
    """The file of a voice in Kokoro's repository, downloaded if it is not in the Hugging Face cache."""
    file = catalog.kokoro_file(f"voices/{name}.bin")
    try:
        return Path(call_once("sonant_models.hub:download", file, timeout_seconds=_VOICE_TIMEOUT_SECONDS))
    except StoreError as error:
        raise StoreError(
            f"Cannot download the voice {name!r} from {file.repository}. Connect to the network and try "
            f"again, or put {name}.bin in the folder that SONANT_VOICES_DIR names."
        ) from error
