"""Activations on vectors, as polynomials that are good to about one part in a million."""

import math
from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np

from milrun.kernels.emit import FUSED, VECTOR
from milrun.kernels.language import inline, instruction
from milrun.kernels.simd import LANES, Vec, absolute, if_less, nearest_whole, power_of_two, vec

LOG2_E = math.log2(math.e)
GELU_REACH = 6.0  # beyond it, GELU is ReLU in float32
ROUGH_GELU_REACH = 4.0


class Activation(IntEnum):
    IDENTITY, RELU, LEAKY_RELU, GELU, GELU_TANH, SNAKE, SILU, ROUGH_GELU = range(8)


def _polynomial(function: Callable[[float], float], low: float, high: float, degree: int) -> Any:
    """The instruction that computes `function` between `low` and `high`."""

    def horner(builder: Any, x: Any) -> Any:
        from numpy.polynomial import Chebyshev, Polynomial

        fit = Chebyshev.interpolate(np.vectorize(function), degree, domain=(low, high))
        value, *rest = (VECTOR([float(c)] * LANES) for c in fit.convert(kind=Polynomial).coef[::-1])
        for coefficient in rest:
            value = builder.fadd(builder.fmul(value, x, flags=FUSED), coefficient, flags=FUSED)
        return value

    return instruction(vec, vec)(horner)


def _gelu_tail(tail: Callable[[float], float]) -> Any:
    return _polynomial(lambda u: tail((u + 1) * GELU_REACH / 2), -1, 1, 16)


_two_to_the = _polynomial(lambda x: 2**x, -0.5, 0.5, 5)
_sine_squared_over = _polynomial(lambda square: math.sin(math.pi * square**0.5) ** 2 / square, 0, 0.25, 5)
_normal_tail = _gelu_tail(lambda x: math.erfc(x / 2**0.5) / 2)
_rough_gelu_dip = _polynomial(lambda x: x * math.erfc(x / 2**0.5) / 2, 0, ROUGH_GELU_REACH, 8)
_tanh_tail = _gelu_tail(lambda x: (1 - math.tanh((2 / math.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2)


@inline
def at_least(x: Vec, bound: Vec) -> Vec:
    """The larger of the two; NaN in `x` stays."""
    return if_less(x, bound, bound, x)


@inline
def at_most(x: Vec, bound: Vec) -> Vec:
    return if_less(bound, x, bound, x)


@inline
def exp(x: Vec) -> Vec:
    """e ** x, flushed to zero for very negative x, because subnormal numbers are slow to multiply."""
    power = at_most(if_less(x, -69.0, -127.0, x * LOG2_E), 127.0)
    whole = nearest_whole(power)
    return _two_to_the(power - whole) * power_of_two(whole)


@inline
def sigmoid(x: Vec) -> Vec:
    return 1.0 / (1.0 + exp(0.0 - x))


@inline
def tanh(x: Vec) -> Vec:
    return 2.0 * sigmoid(2.0 * x) - 1.0


@inline
def activate(x: Vec, kind: int, slope: Vec, gain: Vec) -> Vec:
    """Apply an activation.

    `slope` is leaky ReLU's negative slope, or the frequency in Snake: x + gain * sin(pi * slope * x) ** 2.
    """
    if kind == Activation.IDENTITY:
        return x
    if kind == Activation.SNAKE:
        turns = x * slope
        turns = turns - nearest_whole(turns)
        square = turns * turns
        return x + gain * square * _sine_squared_over(square)
    if kind == Activation.LEAKY_RELU:
        return if_less(x, 0.0, x * slope, x)
    if kind == Activation.RELU:
        return at_least(x, 0.0)
    if kind == Activation.SILU:
        return x * sigmoid(x)
    if kind == Activation.ROUGH_GELU:  # within 0.0002, which is far below the noise of a product of bytes
        return at_least(x, 0.0) - _rough_gelu_dip(at_most(absolute(x), ROUGH_GELU_REACH))
    distance = at_most(absolute(x), GELU_REACH)
    unit = distance * (2 / GELU_REACH) - 1.0
    return at_least(x, 0.0) - distance * (_normal_tail(unit) if kind == Activation.GELU else _tanh_tail(unit))
