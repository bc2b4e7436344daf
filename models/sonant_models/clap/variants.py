"""The text encoder at a few fixed lengths, which the Neural Engine takes."""

from __future__ import annotations

import numpy as np

from sonant_models.clap.constants import EMBEDDING_SIZE, PADDING_ID, VOCABULARY_SIZE
from sonant_models.package import Arrays, Length, Package, Tensor, Variant

_TOKENS = (16, 32, 64, 128)


def _pad(inputs: Arrays, tokens: int) -> Arrays:
    ids = inputs["input_ids"]
    return {"input_ids": np.pad(ids, [(0, 0), (0, tokens - ids.shape[1])], constant_values=PADDING_ID)}


def _crop(outputs: Arrays, tokens: int) -> Arrays:
    return outputs


_PACKAGE = Package(
    name="clap_text-padded",
    network="sonant_models.clap.text_network:padded_text_encoder",
    version=2,
    inputs={"input_ids": Tensor((1, Length("tokens", max(_TOKENS), only=_TOKENS)), ids=VOCABULARY_SIZE)},
    outputs={"text_embeds": Tensor((1, EMBEDDING_SIZE))},
    tolerance_db=30,
)
PADDED_TEXT = Variant(_PACKAGE, _TOKENS, _pad, _crop)
