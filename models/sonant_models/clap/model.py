"""Runs CLAP's encoders, which turn log-mel features and texts into vectors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sonant_models.clap import constants
from sonant_models.clap.packages import AUDIO, TEXT, TOKENIZER, WEIGHTS
from sonant_models.model_store import ModelStore
from sonant_models.package import predict_each

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer


class Clap:
    MAX_TOKENS = constants.MAX_TOKENS
    logit_scale = constants.LOGIT_SCALE
    """What cosines are multiplied by before a softmax over labels."""

    def __init__(self, store: ModelStore) -> None:
        self._store = store

    @property
    def identity(self) -> str:
        """A string that changes whenever the vectors would.

        Back ends and precisions agree closely enough to share one identity.
        """
        editions = [self._store.edition(package.name) for package in (AUDIO, TEXT)]
        return "+".join([f"{WEIGHTS.repository}@{WEIGHTS.revision[:12]}", *filter(None, editions)])

    @cached_property
    def mel_bank(self) -> NDArray[np.float32]:
        """[FFT bins, bands]: triangles of height 1 on the HTK mel scale, as the checkpoint wants."""
        return self._store.table(AUDIO.name, "mel_bank")

    def embed_audio(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """Embed one window's [1001, 64] log-mel spectrogram as a vector of unit length."""
        outputs = self._store.load(AUDIO.name).predict({"input_features": features[None, None]})
        return _unit(outputs["audio_embeds"])

    def tokenize(self, text: str) -> list[int]:
        """Return the token ids, with the start and end tokens. They may be more than MAX_TOKENS.

        A text that spells a special token, such as <pad>, stays text.
        """
        return list(self._tokenizer.encode(text, encode_special_tokens=True).ids)

    def embed_texts(self, texts: Iterable[Sequence[int]]) -> list[NDArray[np.float32]]:
        """Embed each tokenized text as a vector of unit length. Short texts are faster in a batch."""
        cases = [{"input_ids": np.array([ids], np.int32)} for ids in texts]
        return [_unit(each["text_embeds"]) for each in predict_each(self._store.load(TEXT.name), cases)]

    @cached_property
    def _tokenizer(self) -> CompiledTokenizer:
        from tokenizers import Tokenizer

        return Tokenizer.from_file(str(self._store.asset(TEXT.name, TOKENIZER))).compile()


def _unit(batch: NDArray[np.float32]) -> NDArray[np.float32]:
    vector: NDArray[np.float32] = batch[0] / np.linalg.norm(batch[0])
    return vector
