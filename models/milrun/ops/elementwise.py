"""Elementwise arithmetic, comparison and logic."""

from collections.abc import Callable

import numpy as np

from milrun.dtypes import COMPUTED, Array
from milrun.ops.registry import OPS, Real, choose, op


def _unary(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    return lambda x: function(x)


def _binary(function: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    return lambda x, y: function(x, y)


for _name in ("abs", "acos", "asin", "atan", "atanh", "ceil", "cos", "cosh", "exp", "exp2", "floor"):
    OPS[_name] = _unary(getattr(np, _name))
for _name in ("logical_not", "sign", "sin", "sinh", "sqrt", "square", "tan", "tanh"):
    OPS[_name] = _unary(getattr(np, _name))
for _name in ("equal", "not_equal", "greater", "greater_equal", "less", "less_equal"):
    OPS[_name] = _binary(getattr(np, _name))
for _name in ("add", "logical_and", "logical_or", "logical_xor", "maximum", "minimum", "mod", "pow"):
    OPS[_name] = _binary(getattr(np, _name))
OPS.update(sub=_binary(np.subtract), mul=_binary(np.multiply), floor_div=_binary(np.floor_divide))


@op
def real_div(x: Array, y: Array) -> Array:
    return np.divide(x, y).astype(x.dtype, copy=False)


@op
def round_(x: Array) -> Array:
    return np.round(x)


@op
def erf(x: Array) -> Array:
    from scipy import special  # slow to import

    return np.asarray(special.erf(x))


@op
def inverse(x: Array, epsilon: Real = 1e-4) -> Array:
    return np.reciprocal(x + epsilon)


@op
def log(x: Array, epsilon: Real = 1e-45) -> Array:
    return np.log(x + epsilon)


@op
def rsqrt(x: Array, epsilon: Real = 1e-12) -> Array:
    return np.reciprocal(np.sqrt(x + epsilon))


@op
def clip(x: Array, alpha: Real, beta: Real) -> Array:
    return np.minimum(np.maximum(x, alpha), beta)


@op
def threshold(x: Array, alpha: Real) -> Array:
    return np.maximum(x, alpha)


@op
def cast(x: Array, dtype: str) -> Array:
    return x.astype(choose("dtype", dtype, COMPUTED), copy=False)


@op
def select(cond: Array, a: Array, b: Array) -> Array:
    return np.where(cond, a, b)


@op
def identity(x: Array) -> Array:
    return x
