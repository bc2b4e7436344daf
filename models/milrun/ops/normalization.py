"""Normalisation."""

import numpy as np

from milrun.dtypes import Array
from milrun.ops.registry import Int, Ints, Real, ints, op, per_channel

DEFAULT_EPSILON = 1e-5


def _mean(x: Array, axes: tuple[int, ...]) -> Array:
    # Summed in float64: along a strided axis NumPy adds one by one, and float32 would drift.
    return np.asarray(x.mean(axes, np.float64, keepdims=True), x.dtype)


def _standardize(x: Array, axes: tuple[int, ...], epsilon: Real) -> Array:
    centred = x - _mean(x, axes)
    centred /= np.sqrt(_mean(np.square(centred), axes) + epsilon)
    return centred


def _scale_and_shift(y: Array, axes: tuple[int, ...], gamma: Array | None, beta: Array | None) -> Array:
    """In place; `gamma` and `beta` span `axes`."""
    spanned = {axis % y.ndim for axis in axes}
    shape = [size if axis in spanned else 1 for axis, size in enumerate(y.shape)]
    if gamma is not None:
        y *= gamma.reshape(shape)
    if beta is not None:
        y += beta.reshape(shape)
    return y


@op
def batch_norm(
    x: Array,
    mean: Array,
    variance: Array,
    gamma: Array | None = None,
    beta: Array | None = None,
    epsilon: Real = DEFAULT_EPSILON,
) -> Array:
    y = (x - per_channel(mean, x.ndim)) / per_channel(np.sqrt(variance + epsilon), x.ndim)
    return _scale_and_shift(y, (1,), gamma, beta)


@op
def instance_norm(
    x: Array, gamma: Array | None = None, beta: Array | None = None, epsilon: Real = DEFAULT_EPSILON
) -> Array:
    return _scale_and_shift(_standardize(x, tuple(range(2, x.ndim)), epsilon), (1,), gamma, beta)


@op
def layer_norm(
    x: Array,
    axes: Ints | None = None,
    gamma: Array | None = None,
    beta: Array | None = None,
    epsilon: Real = DEFAULT_EPSILON,
) -> Array:
    over = tuple(range(x.ndim)) if axes is None else ints(axes)
    return _scale_and_shift(_standardize(x, over, epsilon), over, gamma, beta)


@op
def l2_norm(x: Array, epsilon: Real = 1e-6) -> Array:
    return np.asarray(np.divide(x, np.sqrt(np.square(x).sum((-3, -2, -1), keepdims=True) + epsilon)))


@op
def local_response_norm(x: Array, size: Int, alpha: Real = 1e-4, beta: Real = 0.75, k: Real = 1.0) -> Array:
    """Rank 3 is one image, channels first, as in Core ML's recorded answers. MIL's text says [n, C, D]."""
    if x.ndim == 3:
        return np.asarray(local_response_norm(x[None], size, alpha, beta, k)[0])
    size = int(size)
    squares = np.pad(np.square(x), [(0, 0), (size // 2, (size - 1) // 2)] + [(0, 0)] * (x.ndim - 2))
    energy = np.lib.stride_tricks.sliding_window_view(squares, size, axis=1).mean(-1)
    return np.asarray(np.divide(x, (k + alpha * energy) ** beta))
