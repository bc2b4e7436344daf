"""Runs Kokoro, which turns phonemes and a voice into audio samples."""

from __future__ import annotations

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sonant_models.errors import InvalidModelInput
from sonant_models.kokoro import chain, constants
from sonant_models.kokoro.chain import Utterance
from sonant_models.kokoro.constants import BOUNDARY_ID
from sonant_models.kokoro.packages import KOKORO, TOKENIZER
from sonant_models.model_store import ModelStore


class Kokoro:
    SAMPLE_RATE = constants.SAMPLE_RATE_HZ
    SAMPLES_PER_FRAME = constants.SAMPLES_PER_FRAME
    MAX_FRAMES = constants.MAX_FRAMES
    MAX_PHONEMES = constants.MAX_PHONEMES
    VOICE_SHAPE = constants.VOICE_SHAPE

    def __init__(self, store: ModelStore) -> None:
        self._store = store

    @cached_property
    def identity(self) -> str:
        """A string that changes with the weights, a package, the back end or the precision."""
        store = self._store
        packages = [
            (store.edition(each.name), store.precision_of(each), store.plan(each.name).candidates)
            for each in KOKORO.packages
        ]
        return f"{KOKORO.weights.repository}@{KOKORO.weights.revision} on {store.backend}: {packages}"

    def prepare(self, meanwhile: Callable[[], object] = lambda: None) -> None:
        """Download and build what is missing. If anything is, `meanwhile` runs beside that, in a thread."""
        if not self._store.is_ready(KOKORO.name):
            with ThreadPoolExecutor(1, "meanwhile") as thread:
                other = thread.submit(meanwhile)
                self._store.prepare(KOKORO.name)
                other.result()

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        """The token id of each phoneme symbol."""
        text = self._store.asset("kokoro_albert", TOKENIZER).read_text("utf-8")
        return {symbol: n for symbol, n in json.loads(text)["model"]["vocab"].items() if n != BOUNDARY_ID}

    def encode(self, phonemes: str, voice: NDArray[np.float32], speed: float = 1.0) -> Utterance:
        """Predict the durations, which is fast. `voice` has one style row for each number of phonemes."""
        if not 0 < len(phonemes) <= self.MAX_PHONEMES:
            raise InvalidModelInput(
                f"Kokoro takes 1 to {self.MAX_PHONEMES} phonemes at once, not {len(phonemes)}."
            )
        if unknown := set(phonemes) - self.vocabulary.keys():
            raise InvalidModelInput(f"{min(unknown)!r} is not in Kokoro's alphabet.")
        ids = [BOUNDARY_ID, *(self.vocabulary[symbol] for symbol in phonemes), BOUNDARY_ID]
        return self._store.run(chain.ENCODE_STAGES, chain.encode, ids, voice[len(phonemes) - 1], speed)

    def speak(self, utterance: Utterance) -> NDArray[np.float32]:
        if (frames := utterance.durations.sum()) > self.MAX_FRAMES:
            raise InvalidModelInput(f"Kokoro speaks at most {self.MAX_FRAMES} frames at once, not {frames}.")
        return self._store.run(chain.SPEAK_STAGES, chain.speak, utterance)
