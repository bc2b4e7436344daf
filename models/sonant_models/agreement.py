"""Measures how closely two runs of a package agree, as a signal-to-noise ratio."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant_models.package import Arrays, Package

EXACT_DB = 150.0  # reported for identical outputs; more than float32 can resolve


def agreement_db(package: Package, expected: Arrays, given: Arrays) -> float:
    """The worst output's signal-to-noise ratio; minus infinity if one is missing, misshapen or not finite."""
    for name, array in expected.items():
        if (
            name not in given
            or given[name].shape != array.shape
            or not np.isfinite(given[name] - array).all()
        ):
            return -math.inf
    expected, given = package.comparable(expected), package.comparable(given)
    return min(snr_db(array, given[name]) for name, array in expected.items())


def snr_db(expected: NDArray[Any], given: NDArray[Any]) -> float:
    signal, noise = (float(np.square(x, dtype=np.float64).sum()) for x in (expected, given - expected))
    if not noise:
        return EXACT_DB
    return min(EXACT_DB, 10 * math.log10(signal / noise)) if signal else -math.inf
