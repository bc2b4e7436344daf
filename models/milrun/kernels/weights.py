"""Constant weights, packed once in the order and the number format in which products read them."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from milrun.buffers import Floats
from milrun.kernels import fixed_point
from milrun.kernels.gemm import lanes, pack_panels


class WeightFormat(IntEnum):
    """The value is how many numbers share a 32-bit word."""

    FLOAT32 = 1
    INT16 = 2


@dataclass(frozen=True)
class PackedWeights:
    format: WeightFormat
    panels: Floats  # [columns / LANES, words, LANES], tap by tap
    units: Floats  # what a whole number of each column is worth; empty for floats
    columns: int
    depth: int


def pack(*weights: Floats, format: WeightFormat = WeightFormat.FLOAT32) -> PackedWeights:
    """Arrays of [columns, channels, *kernel], joined."""
    columns, depth = sum(map(len, weights)), math.prod(weights[0].shape[1:])
    if format is WeightFormat.FLOAT32:
        return PackedWeights(format, pack_panels(*weights), np.empty(0, np.float32), columns, depth)
    words, units = zip(*map(fixed_point.round_rows, weights), strict=True)
    return PackedWeights(format, pack_panels(*words), lanes(np.concatenate(units)), columns, depth)
