"""Matrix products and attention."""

import math

import numpy as np

from milrun.dtypes import Array
from milrun.ops.activation import softmax
from milrun.ops.registry import Flag, op


@op
def linear(x: Array, weight: Array, bias: Array | None = None) -> Array:
    y = (x.reshape(-1, x.shape[-1]) @ weight.T).reshape(*x.shape[:-1], len(weight))
    if bias is not None:
        y += bias
    return y


@op
def matmul(x: Array, y: Array, transpose_x: Flag = False, transpose_y: Flag = False) -> Array:
    return np.asarray(
        np.matmul(x.mT if transpose_x and x.ndim > 1 else x, y.mT if transpose_y and y.ndim > 1 else y)
    )


@op
def einsum(values: tuple[Array, ...], equation: str) -> Array:
    """MIL has one equation, whatever its letters: `nchw,nwhu->nchu`, with or without the `n`."""
    x, y = values
    return np.asarray(np.matmul(x.swapaxes(-3, -2), y.swapaxes(-3, -2)).swapaxes(-3, -2))


@op
def scaled_dot_product_attention(
    query: Array, key: Array, value: Array, attn_mask: Array | None = None
) -> Array:
    scores = (query / math.sqrt(query.shape[-1])) @ key.mT
    if attn_mask is not None:
        scores = np.where(attn_mask, scores, -np.inf) if attn_mask.dtype == bool else scores + attn_mask
    return softmax(scores) @ value
