"""Runs Parakeet, which turns speech into tokens with their times."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sonant_models.errors import InvalidModelInput
from sonant_models.model_store import ModelStore
from sonant_models.parakeet import chain, constants
from sonant_models.parakeet.chain import Floats
from sonant_models.parakeet.constants import FRAME_SECONDS, HOP_SAMPLES, JOINT_SIZE
from sonant_models.parakeet.features import log_mel
from sonant_models.parakeet.packages import ENCODER, JOINT

_BATCH = 8  # milrun would round a larger batch by each utterance's place in it


class Token(NamedTuple):
    """A part of a word, or a punctuation mark. Its text starts with a space where a word begins."""

    text: str
    start: float
    end: float
    probability: float


class Parakeet:
    SAMPLE_RATE = constants.SAMPLE_RATE_HZ
    FRAME_SECONDS = FRAME_SECONDS
    MAX_SECONDS = round(constants.MAX_FRAMES * FRAME_SECONDS)
    LANGUAGES = constants.LANGUAGES

    def __init__(self, store: ModelStore) -> None:
        self._store = store

    def encode(self, samples: Floats) -> Floats:
        """Turn mono samples into a vector for each frame. This is nearly all of the work."""
        if len(samples) > self.MAX_SECONDS * self.SAMPLE_RATE:
            raise InvalidModelInput(f"Parakeet takes at most {self.MAX_SECONDS} s of audio at once.")
        if len(samples) < 2 * HOP_SAMPLES:  # too short to have a variance
            return np.empty((0, JOINT_SIZE), np.float32)
        return self._store.run(chain.ENCODE_STAGES, chain.encode, log_mel(samples, self._mel_bank))

    def decode(self, utterances: Sequence[Floats]) -> list[list[Token]]:
        """The tokens of each encoded utterance. Several together cost little more than one."""
        batches = (utterances[first : first + _BATCH] for first in range(0, len(utterances), _BATCH))
        return [
            [
                Token(text, frame * FRAME_SECONDS, (frame + duration) * FRAME_SECONDS, probability)
                for token_id, frame, duration, probability in emissions
                if (text := self._vocabulary[token_id])
            ]
            for batch in batches
            for emissions in self._store.run(chain.DECODE_STAGES, chain.decode, batch)
        ]

    @cached_property
    def _mel_bank(self) -> Floats:
        return self._store.table(ENCODER.name, "mel_bank")

    @cached_property
    def _vocabulary(self) -> list[str]:
        return self._store.table(JOINT.name, "vocabulary").tobytes().decode().split("\n")
