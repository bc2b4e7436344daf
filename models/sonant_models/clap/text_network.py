"""CLAP's text encoder: RoBERTa (Liu et al. 2019)."""

from __future__ import annotations

from collections.abc import Callable

from coremltools.converters.mil import Builder as mb

from sonant_models.builder.layers import BERT_EPSILON, attention, bert_embeddings, layer_norm, linear, mlp
from sonant_models.builder.weights import Var, Weights
from sonant_models.clap.constants import PADDING_ID
from sonant_models.clap.projection import projection

LAYERS = 12
HEADS = 12


def padded_text_encoder(weights: Weights, input_ids: Var) -> dict[str, Var]:
    """The text encoder for padded input, with the padding masked out of attention."""
    is_padding = mb.cast(x=mb.equal(x=input_ids, y=PADDING_ID), dtype="fp32")
    penalty = mb.expand_dims(x=mb.mul(x=is_padding, y=-1e4), axes=[1, 2])
    return text_encoder(weights, mb.maximum(x=input_ids, y=0), lambda scores: mb.add(x=scores, y=penalty))


def text_encoder(
    weights: Weights, input_ids: Var, bias: Callable[[Var], Var] | None = None
) -> dict[str, Var]:
    w = weights / "text_model"
    x = bert_embeddings(w / "embeddings", input_ids, first_position=2)
    for index in range(LAYERS):
        layer = w / f"encoder.layer.{index}"
        attended = attention(layer / "attention.self", layer / "attention.output.dense", x, HEADS, bias)
        x = layer_norm(layer / "attention.output.LayerNorm", mb.add(x=x, y=attended), BERT_EPSILON)
        x = mb.add(x=x, y=mlp(layer / "intermediate.dense", layer / "output.dense", x))
        x = layer_norm(layer / "output.LayerNorm", x, BERT_EPSILON)
    first = mb.reshape(x=mb.slice_by_size(x=x, begin=[0, 0, 0], size=[1, 1, x.shape[2]]), shape=[1, -1])
    pooled = mb.tanh(x=linear(w / "pooler.dense", first))
    return {"text_embeds": projection(weights / "text_projection", pooled)}
