"""CLAP: sounds and texts as vectors in one space."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sonant_models import catalog
from sonant_models.store import ModelStore

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

MAX_TOKENS = catalog.MAX_TOKENS
SAMPLE_RATE_HZ = 48_000
FFT_SAMPLES = 1024
MEL_BANDS = 64
MEL_RANGE_HZ = (50, 14_000)


class Clap:
    MAX_TOKENS = MAX_TOKENS
    logit_scale = 27.84624
    """What cosines are multiplied by before a softmax over labels: exp(logit_scale_a) of the checkpoint."""

    def __init__(self, store: ModelStore) -> None:
        self._store = store

    @cached_property
    def identity(self) -> str:
        """Changes when the vectors would. Back ends and precisions agree closely enough to share one."""
        weights = catalog.CLAP_WEIGHTS
        names = [name for name in ("clap_audio", "clap_text") if self._store.entry(name).is_imported]
        imported = [self._store.prepare(name).digest for name in names]
        return "+".join([f"{weights.repository}@{weights.revision[:12]}", *imported])

    @cached_property
    def mel_bank(self) -> NDArray[np.float32]:
        """[FFT bins, bands]: triangles of height 1 on the HTK mel scale, as the checkpoint wants."""
        low, high = np.log1p(np.array(MEL_RANGE_HZ) / 700)
        edges = 700 * np.expm1(np.linspace(low, high, MEL_BANDS + 2))
        hertz = np.fft.rfftfreq(FFT_SAMPLES, 1 / SAMPLE_RATE_HZ)
        bands = [np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(MEL_BANDS)]
        return np.stack(bands, axis=1).astype(np.float32)

    def embed_audio(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """One window's [1001, 64] log-mel spectrogram to a vector of unit length."""
        return _unit(
            self._store.load("clap_audio").predict({"input_features": features[None, None]})["audio_embeds"]
        )

    def tokenize(self, text: str) -> list[int]:
        """With the start and end tokens, and never cut: compare the length with MAX_TOKENS.

        A text that spells a special token, such as <pad>, stays text.
        """
        return list(self._tokenizer.encode(text, encode_special_tokens=True).ids)

    def embed_text(self, ids: Sequence[int]) -> NDArray[np.float32]:
        """One text's tokens to a vector of unit length."""
        return _unit(
            self._store.load("clap_text").predict({"input_ids": np.array([ids], np.int32)})["text_embeds"]
        )

    @cached_property
    def _tokenizer(self) -> CompiledTokenizer:
        from tokenizers import Tokenizer

        return Tokenizer.from_file(str(self._store.asset("clap_text", catalog.CLAP_TOKENIZER))).compile()


def _unit(batch: NDArray[np.float32]) -> NDArray[np.float32]:
    vector: NDArray[np.float32] = batch[0] / np.linalg.norm(batch[0])
    return vector
