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
FIRST_POSITION = 2


def padded_text_encoder(weights: Weights, input_ids: Var) -> dict[str, Var]:
    """The text encoder for padded input, with the padding masked out of attention."""
    is_padding = mb.cast(x=mb.equal(x=input_ids, y=PADDING_ID), dtype="fp32")
    penalty = mb.expand_dims(x=mb.mul(x=is_padding, y=-1e4), axes=[1, 2])
    x = _padded_embeddings(weights / "text_model.embeddings", input_ids)
    return _encode(weights, x, lambda scores: mb.add(x=scores, y=penalty))


def text_encoder(weights: Weights, input_ids: Var) -> dict[str, Var]:
    return _encode(weights, bert_embeddings(weights / "text_model.embeddings", input_ids, FIRST_POSITION))


def _padded_embeddings(w: Weights, ids: Var) -> Var:
    """Positions are counted and looked up. A slice by `mb.shape` would leave every later shape dynamic."""
    table = (
        w.array("position_embeddings.weight")[FIRST_POSITION:] + w.array("token_type_embeddings.weight")[0]
    )
    is_token = mb.cast(x=mb.not_equal(x=ids, y=PADDING_ID), dtype="int32")
    positions = mb.gather(x=table, indices=mb.cumsum(x=is_token, axis=1, exclusive=True), axis=0)
    words = mb.gather(x=w["word_embeddings.weight"], indices=mb.maximum(x=ids, y=0), axis=0)
    return layer_norm(w / "LayerNorm", mb.add(x=words, y=positions), BERT_EPSILON)


def _encode(weights: Weights, x: Var, bias: Callable[[Var], Var] | None = None) -> dict[str, Var]:
    w = weights / "text_model"
    for index in range(LAYERS):
        layer = w / f"encoder.layer.{index}"
        attended = attention(layer / "attention.self", layer / "attention.output.dense", x, HEADS, bias)
        x = layer_norm(layer / "attention.output.LayerNorm", mb.add(x=x, y=attended), BERT_EPSILON)
        x = mb.add(x=x, y=mlp(layer / "intermediate.dense", layer / "output.dense", x))
        x = layer_norm(layer / "output.LayerNorm", x, BERT_EPSILON)
    first = mb.reshape(x=mb.slice_by_size(x=x, begin=[0, 0, 0], size=[1, 1, x.shape[2]]), shape=[1, -1])
    pooled = mb.tanh(x=linear(w / "pooler.dense", first))
    return {"text_embeds": projection(weights / "text_projection", pooled)}
