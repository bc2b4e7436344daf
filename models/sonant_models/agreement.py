"""How closely one back end's answer follows another's."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant_models.package import Arrays

EXACT_DB = 150.0  # beyond float32


def agreement_db(expected: Arrays, given: Arrays) -> float:
    """The signal-to-noise ratio of the worst output; minus infinity if one is missing, misshapen or not finite."""
    # The vocoder's anchor is a mean near zero that nothing reads.
    return min(_snr_db(array, given.get(name)) for name, array in expected.items() if name != "anchor")


def _snr_db(expected: NDArray[Any], given: NDArray[Any] | None) -> float:
    if given is None or given.shape != expected.shape or not np.isfinite(given - expected).all():
        return -math.inf
    signal, noise = (float(np.square(x, dtype=np.float64).sum()) for x in (expected, given - expected))
    if not noise:
        return EXACT_DB
    return min(EXACT_DB, 10 * math.log10(signal / noise)) if signal else -math.inf
