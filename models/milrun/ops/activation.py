"""Activations."""

import math
from collections.abc import Callable

import numpy as np

from milrun.dtypes import Array
from milrun.ops.elementwise import erf
from milrun.ops.registry import Int, Real, choose, op, per_channel


@op
def relu(x: Array) -> Array:
    return np.maximum(x, 0)


@op
def relu6(x: Array) -> Array:
    return np.clip(x, 0, 6)


@op
def leaky_relu(x: Array, alpha: Real = 0.01) -> Array:
    return np.maximum(x, 0) + alpha * np.minimum(x, 0)


@op
def prelu(x: Array, alpha: Array) -> Array:
    return leaky_relu(x, per_channel(alpha, x.ndim))


@op
def clamped_relu(x: Array, alpha: Real, beta: Real) -> Array:
    return np.minimum(leaky_relu(x, alpha), beta)


@op
def thresholded_relu(x: Array, alpha: Real = 1.0) -> Array:
    return np.where(x >= alpha, x, 0)


@op
def elu(x: Array, alpha: Real = 1.0) -> Array:
    return np.where(x > 0, x, alpha * np.expm1(np.minimum(x, 0)))


@op
def gelu(x: Array, mode: str = "EXACT") -> Array:
    gates: dict[str, Callable[[], Array]] = {
        "exact": lambda: 0.5 + 0.5 * erf(x * math.sqrt(0.5)),
        "tanh_approximation": lambda: (
            0.5 + 0.5 * np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))
        ),
        "sigmoid_approximation": lambda: sigmoid(1.702 * x),
    }
    return np.multiply(x, choose("mode", mode, gates)())


@op
def linear_activation(x: Array, alpha: Real, beta: Real = 0.0) -> Array:
    return alpha * x + beta


@op
def scaled_tanh(x: Array, alpha: Real = 1.0, beta: Real = 1.0) -> Array:
    return alpha * np.tanh(beta * x)


@op
def sigmoid(x: Array) -> Array:
    return np.asarray(np.reciprocal(1 + np.exp(-x)))


@op
def sigmoid_hard(x: Array, alpha: Real = 0.2, beta: Real = 0.5) -> Array:
    return np.clip(alpha * x + beta, 0, 1)


@op
def silu(x: Array) -> Array:
    return x * sigmoid(x)


@op
def softplus(x: Array) -> Array:
    return np.logaddexp(x, 0)


@op
def softplus_parametric(x: Array, alpha: Array, beta: Array) -> Array:
    return per_channel(alpha, x.ndim) * softplus(per_channel(beta, x.ndim) * x)


@op
def softsign(x: Array) -> Array:
    return np.asarray(x / (1 + np.abs(x)))


@op
def softmax(x: Array, axis: Int = -1) -> Array:
    weights = np.exp(x - x.max(int(axis), keepdims=True))
    weights /= weights.sum(int(axis), keepdims=True)
    return np.asarray(weights)
