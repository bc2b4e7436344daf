"""CLAP's audio encoder: HTS-AT (Chen et al. 2022), a Swin transformer over a folded spectrogram."""

from __future__ import annotations

import math

import numpy as np
from coremltools.converters.mil import Builder as mb
from numpy.typing import NDArray

from sonant_models.builder.layers import attention, layer_norm, linear, mlp
from sonant_models.builder.weights import Var, Weights
from sonant_models.clap.projection import projection

DEPTHS = (2, 2, 6, 2)
HEAD_WIDTH = 24
WINDOW = 8
IMAGE_SIDE = 256
PATCH_SIDE = 4


def audio_encoder(weights: Weights, input_features: Var) -> dict[str, Var]:
    w = weights / "audio_model.audio_encoder"
    x = patches(w / "patch_embed", image(w / "batch_norm", input_features))
    for index, depth in enumerate(DEPTHS):
        stage = w / f"layers.{index}"
        for block in range(depth):
            x = swin_block(stage / f"blocks.{block}", x, shifted=block % 2 == 1 and x.shape[1] > WINDOW**2)
        if index < len(DEPTHS) - 1:
            x = merge_patches(stage / "downsample", x)
    pooled = mb.reduce_mean(x=layer_norm(w / "norm", x), axes=[1], keep_dims=False)
    return {"audio_embeds": projection(weights / "audio_projection", pooled)}


def image(w: Weights, features: Var) -> Var:
    """Normalise each band, stretch time to 1,024 steps, and stack its quarters into a square."""
    _, _, steps, bands = features.shape
    x = mb.batch_norm(
        x=mb.transpose(x=features, perm=[0, 3, 2, 1]),
        mean=w["running_mean"],
        variance=w["running_var"],
        gamma=w["weight"],
        beta=w["bias"],
        epsilon=1e-5,
    )
    x = mb.reshape(x=mb.transpose(x=x, perm=[2, 0, 3, 1]), shape=[steps, bands])
    x = mb.matmul(x=bicubic(steps, IMAGE_SIDE**2 // bands), y=x)
    x = mb.transpose(x=mb.reshape(x=x, shape=[1, -1, IMAGE_SIDE, bands]), perm=[0, 1, 3, 2])
    return mb.reshape(x=x, shape=[1, 1, IMAGE_SIDE, IMAGE_SIDE])


def bicubic(before: int, after: int, a: float = -0.75) -> NDArray[np.float32]:
    """Keys' cubic interpolation with the corners aligned, as a matrix."""
    position = np.linspace(0, before - 1, after)[:, None]
    taps = np.floor(position).astype(int) + np.arange(-1, 3)
    d = np.abs(position - taps)
    kernel = np.where(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1, a * (((d - 5) * d + 8) * d - 4))
    matrix = np.zeros((after, before), np.float32)
    np.add.at(matrix, (np.arange(after)[:, None], taps.clip(0, before - 1)), kernel)
    return matrix


def patches(w: Weights, x: Var) -> Var:
    x = mb.conv(x=x, weight=w["proj.weight"], bias=w["proj.bias"], strides=[PATCH_SIDE, PATCH_SIDE])
    return layer_norm(w / "norm", mb.transpose(x=mb.reshape(x=x, shape=[1, x.shape[1], -1]), perm=[0, 2, 1]))


def swin_block(w: Weights, x: Var, shifted: bool) -> Var:
    _, tokens, width = x.shape
    side, heads = math.isqrt(tokens), width // HEAD_WIDTH
    across = side // WINDOW

    def bias(scores: Var) -> Var:
        scores = mb.add(x=scores, y=position_bias(w / "attention.self"))
        if not shifted:
            return scores
        masked = mb.add(x=mb.reshape(x=scores, shape=[1, *scores.shape]), y=seam_mask(side))
        return mb.reshape(x=masked, shape=scores.shape)

    y = layer_norm(w / "layernorm_before", x)
    if shifted:
        y = roll(y, side, -WINDOW // 2)
    y = mb.transpose(x=mb.reshape(x=y, shape=[across, WINDOW, across, WINDOW * width]), perm=[0, 2, 1, 3])
    y = mb.reshape(x=y, shape=[-1, WINDOW**2, width])
    y = attention(w / "attention.self", w / "attention.output.dense", y, heads, bias)
    y = mb.transpose(x=mb.reshape(x=y, shape=[across, across, WINDOW, WINDOW * width]), perm=[0, 2, 1, 3])
    if shifted:
        y = roll(y, side, WINDOW // 2)
    x = mb.add(x=x, y=mb.reshape(x=y, shape=x.shape))
    return mb.add(
        x=x, y=mlp(w / "intermediate.dense", w / "output.dense", layer_norm(w / "layernorm_after", x))
    )


def roll(x: Var, side: int, shift: int) -> Var:
    """Shift the image cyclically. It uses slices, because the Neural Engine cannot run a gather."""
    x, cut = mb.reshape(x=x, shape=[1, side, side, -1]), -shift % side
    for axis in (1, 2):
        end, begin = list(x.shape), [0] * 4
        end[axis] = begin[axis] = cut
        head, tail = (
            mb.slice_by_index(x=x, begin=[0] * 4, end=end),
            mb.slice_by_index(x=x, begin=begin, end=x.shape),
        )
        x = mb.concat(values=[tail, head], axis=axis)
    return x


def position_bias(w: Weights) -> NDArray[np.float32]:
    table = w.array("relative_position_bias_table")[w.array("relative_position_index")]
    return np.ascontiguousarray(table.transpose(2, 0, 1)[None])


def seam_mask(side: int) -> NDArray[np.float32]:
    """The attention mask that separates tokens which share a window only because of the shift."""
    wrapped = np.arange(side) >= side - WINDOW // 2
    region = (2 * wrapped[:, None] + wrapped).reshape(-1, WINDOW, side // WINDOW, WINDOW)
    region = region.transpose(0, 2, 1, 3).reshape(1, -1, 1, WINDOW**2)
    return np.where(region[..., None] == region[..., None, :], 0, -100).astype(np.float32)


def merge_patches(w: Weights, x: Var) -> Var:
    """Each square of four tokens becomes one, taken column by column."""
    _, tokens, width = x.shape
    half = math.isqrt(tokens) // 2
    x = mb.transpose(x=mb.reshape(x=x, shape=[half, 2, half, 2, width]), perm=[0, 2, 3, 1, 4])
    return linear(w / "reduction", layer_norm(w / "norm", mb.reshape(x=x, shape=[1, -1, 4 * width])))
