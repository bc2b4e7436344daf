"""8-bit palettes: each large weight becomes bytes that index 256 values."""

from __future__ import annotations

import io
from contextlib import redirect_stderr
from typing import Any

import numpy as np
from coremltools.optimize.coreml import OpPalettizerConfig, OptimizationConfig
from coremltools.optimize.coreml._quantization_passes import palettize_weights
from numpy.typing import NDArray

_PALETTE_SIZE = 256
_ROUNDS = 20
_SMALLEST_WEIGHT = 8192  # elements; larger than any bias, so biases are left alone
_LAYERS = ("conv", "conv_transpose", "linear")


def palettize(program: Any) -> None:
    config = OpPalettizerConfig(mode="custom", lut_function=k_means, weight_threshold=_SMALLEST_WEIGHT)
    with redirect_stderr(io.StringIO()):  # it draws a bar of its own, even into a log
        palettize_weights(OptimizationConfig(op_type_configs=dict.fromkeys(_LAYERS, config))).apply(program)


def k_means(weight: NDArray[np.float16]) -> tuple[NDArray[np.float16], NDArray[np.uint8]]:
    """Return the palette and each weight's index into it. coremltools' own k-means needs native code."""
    # There are few float16 numbers, so their histogram stands for the weight.
    bits = weight.ravel().view(np.uint16)
    histogram = np.bincount(bits)
    present = np.flatnonzero(histogram).astype(np.uint16)
    values, counts = present.view(np.float16), histogram[present]
    palette = _first_palette(values.astype(np.float64), counts)
    for _ in range(_ROUNDS):
        nearest = np.searchsorted((palette[1:] + palette[:-1]) / 2, values)
        members = np.bincount(nearest, counts, _PALETTE_SIZE)
        palette = np.where(
            members > 0, np.bincount(nearest, counts * values, _PALETTE_SIZE) / members.clip(1), palette
        )
    index_of = np.zeros(histogram.size, np.uint8)
    index_of[present] = nearest
    return palette.astype(np.float16), index_of[bits]


def _first_palette(values: NDArray[np.float64], counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """Space the initial palette by the cube root of the density.

    That is nearly optimal, whereas even spacing wastes entries on outliers.
    """
    density, edges = np.histogram(values, 4 * _PALETTE_SIZE, weights=counts)
    share = np.concatenate([[0], np.cumsum(np.cbrt(density))])
    return np.asarray(np.interp(np.linspace(0, share[-1], _PALETTE_SIZE), share, edges))
