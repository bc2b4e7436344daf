"""Kokoro's stages from phonemes to their encodings, durations, pitch and energy."""

from __future__ import annotations

import numpy as np
from coremltools.converters.mil import Builder as mb

from sonant_models.builder.layers import BERT_EPSILON, attention, bert_embeddings, layer_norm, linear, mlp
from sonant_models.builder.weights import Var, Weights
from sonant_models.kokoro.networks.styled import TimeAxis, adain_block, conv, modulate

ALBERT_LAYERS = 12
ALBERT_HEADS = 12


def albert(weights: Weights, input_ids: Var) -> dict[str, Var]:
    """Encode each phoneme in its context, with one transformer layer applied twelve times."""
    w = weights / "encoder.bert"
    layer = w / "encoder.albert_layer_groups.0.albert_layers.0"
    x = linear(w / "encoder.embedding_hidden_mapping_in", bert_embeddings(w / "embeddings", input_ids))
    for _ in range(ALBERT_LAYERS):
        attended = attention(layer / "attention", layer / "attention.dense", x, ALBERT_HEADS)
        x = layer_norm(layer / "attention.LayerNorm", mb.add(x=x, y=attended), BERT_EPSILON)
        x = mb.add(x=x, y=mlp(layer / "ffn", layer / "ffn_output", x, gelu="TANH_APPROXIMATION"))
        x = layer_norm(layer / "full_layer_layer_norm", x, BERT_EPSILON)
    return {"context": linear(weights / "encoder.bert_encoder", x)}


def duration(weights: Weights, context: Var, style_prosody: Var) -> dict[str, Var]:
    """Frames per token at speed 1, not yet rounded, and the features that prosody is read from."""
    w = weights / "encoder.predictor"
    column = mb.slice_by_index(x=context, begin=[0, 0, 0], end=[0, 0, 1], end_mask=[True, True, False])
    style_per_token = mb.add(x=mb.mul(x=column, y=0.0), y=mb.expand_dims(x=style_prosody, axes=[1]))
    x = mb.concat(values=[context, style_per_token], axis=2)
    for i in (0, 2, 4):
        x = mb.layer_norm(x=lstm(w / f"text_encoder.lstms.{i}", x), axes=[-1], epsilon=1e-5)
        x = modulate(w / f"text_encoder.lstms.{i + 1}", x, style_prosody, axis=2)
        x = mb.concat(values=[x, style_per_token], axis=2)
    votes = mb.sigmoid(x=linear(w / "duration_proj.linear_layer", lstm(w / "lstm", x)))
    return {"features": x, "durations": mb.reduce_sum(x=votes, axes=[2], keep_dims=False)}


def text_encoder(weights: Weights, input_ids: Var) -> dict[str, Var]:
    """Encode the phonemes as the features that the vocoder takes."""
    w = weights / "encoder.text_encoder"
    x = mb.gather(x=w["embedding.weight"], indices=input_ids, axis=0)
    for i in range(3):
        x = swap_axes(conv(w / f"cnn.{i}.0", swap_axes(x)))
        x = mb.layer_norm(
            x=x, axes=[-1], gamma=w[f"cnn.{i}.1.gamma"], beta=w[f"cnn.{i}.1.beta"], epsilon=1e-5
        )
        x = mb.leaky_relu(x=x, alpha=0.2)
    return {"encoding": swap_axes(lstm(w / "lstm", x))}


def prosody(weights: Weights, features: Var, style_prosody: Var) -> dict[str, Var]:
    """Pitch in Hz, and energy, twice a frame."""
    w = weights / "encoder.predictor"
    shared = swap_axes(lstm(weights / "encoder.shared", features))

    def curve(name: str) -> Var:
        x = shared
        for i in range(3):
            x = adain_block(w / f"{name}.{i}", TimeAxis(), x, style_prosody)
        return mb.squeeze(x=conv(w / f"{name}_proj", x), axes=[1])

    return {"F0_curve": curve("F0"), "N_pred": curve("N")}


def swap_axes(x: Var) -> Var:
    """Transpose [1, time, channels] to [1, channels, time], or back."""
    return mb.transpose(x=x, perm=[0, 2, 1])


def lstm(w: Weights, x: Var) -> Var:
    """A bidirectional LSTM over [1, time, channels]."""
    weight_ih, weight_hh, bias = (w.array(name) for name in ("weight_ih", "weight_hh", "bias"))
    rest = np.zeros((1, 2 * weight_hh.shape[2]), np.float32)
    y, _, _ = mb.lstm(
        x=mb.transpose(x=x, perm=[1, 0, 2]),
        initial_h=rest,
        initial_c=rest,
        weight_ih=weight_ih[0],
        weight_hh=weight_hh[0],
        bias=bias[0],
        weight_ih_back=weight_ih[1],
        weight_hh_back=weight_hh[1],
        bias_back=bias[1],
        direction="bidirectional",
        output_sequence=True,
    )
    return mb.transpose(x=y, perm=[1, 0, 2])
