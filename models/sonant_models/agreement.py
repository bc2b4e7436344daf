"""How closely one back end's answer follows another's."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant_models.package import Arrays, Length, Package

EXACT_DB = 150.0  # beyond float32


def check_inputs(package: Package, probe: Arrays) -> list[Arrays]:
    """The probe and, as some faults need length, the probe repeated to a quarter of the longest input."""
    long = dict(probe)
    for name, tensor in package.inputs.items():
        for axis, size in enumerate(tensor.shape):
            if isinstance(size, Length):
                long[name] = long[name].take(np.arange(size.at(size.most // 4)), axis, mode="wrap")
    return [probe] if all(long[name] is probe[name] for name in probe) else [probe, long]


def agreement_db(expected: Arrays, given: Arrays) -> float:
    """The worst output's signal-to-noise ratio; minus infinity if it is missing, misshapen or not finite."""
    # The vocoder's anchor is a mean near zero that nothing reads.
    return min(_snr_db(name, array, given.get(name)) for name, array in expected.items() if name != "anchor")


def _snr_db(name: str, expected: NDArray[Any], given: NDArray[Any] | None) -> float:
    if given is None or given.shape != expected.shape or not np.isfinite(given - expected).all():
        return -math.inf
    if name == "spectrum":
        expected, given = _cartesian(expected), _cartesian(given)
    signal, noise = (float(np.square(x, dtype=np.float64).sum()) for x in (expected, given - expected))
    if not noise:
        return EXACT_DB
    return min(EXACT_DB, 10 * math.log10(signal / noise)) if signal else -math.inf


def _cartesian(spectrum: NDArray[Any]) -> NDArray[Any]:
    """Rounding may flip a phase between -pi and pi, except in the first bin, where the sign must hold."""
    magnitude, phase = np.split(spectrum, 2, axis=1)
    parts = [magnitude * np.cos(phase), magnitude * np.sin(phase), (magnitude * phase)[:, :1]]
    return np.concatenate(parts, axis=1)
