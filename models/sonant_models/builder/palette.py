"""8-bit palettes: each large weight becomes bytes that index 256 values."""

from __future__ import annotations

import io
from contextlib import redirect_stderr
from typing import Any

import numpy as np
from coremltools.optimize.coreml import OpPalettizerConfig, OptimizationConfig
from coremltools.optimize.coreml._quantization_passes import palettize_weights
from numpy.typing import NDArray

_COLOURS = 256
_ROUNDS = 20
_SMALLEST_WEIGHT = 8192  # above every bias
_LAYERS = ("conv", "conv_transpose", "linear")


def palettize(program: Any) -> None:
    config = OpPalettizerConfig(mode="custom", lut_function=k_means, weight_threshold=_SMALLEST_WEIGHT)
    with redirect_stderr(io.StringIO()):  # it draws a bar of its own, even into a log
        palettize_weights(OptimizationConfig(op_type_configs=dict.fromkeys(_LAYERS, config))).apply(program)


def k_means(weight: NDArray[np.float16]) -> tuple[NDArray[np.float16], NDArray[np.uint8]]:
    """The palette and the indices. coremltools' own k-means is native code."""
    # There are few float16 numbers, so their histogram stands for the weight.
    bits = weight.ravel().view(np.uint16)
    histogram = np.bincount(bits)
    present = np.flatnonzero(histogram).astype(np.uint16)
    values, counts = present.view(np.float16), histogram[present]
    palette = np.linspace(float(values.min()), float(values.max()), _COLOURS)
    for _ in range(_ROUNDS):
        nearest = np.searchsorted((palette[1:] + palette[:-1]) / 2, values)
        members = np.bincount(nearest, counts, _COLOURS)
        palette = np.where(
            members > 0, np.bincount(nearest, counts * values, _COLOURS) / members.clip(1), palette
        )
    index_of = np.zeros(histogram.size, np.uint8)
    index_of[present] = nearest
    return palette.astype(np.float16), index_of[bits]
