"""The only code that calls Core ML. It runs in the worker, as Core ML holds the GIL and can crash."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np

from sonant_models.coreml.devices import CPU, GPU, NEURAL_ENGINE
from sonant_models.errors import StoreError
from sonant_models.package import Arrays

# Core ML lets go of a call's inputs about a second later, on a thread without the GIL.
# If that drops the last reference, the process dies (apple/coremltools 2827).
_HOLD_SECONDS = 3
_recent_inputs: deque[tuple[float, Arrays]] = deque()
_latest_inputs: dict[tuple[Path, str], Arrays] = {}


@contextmanager
def _as_store_error() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # coremltools raises the bare class
        raise StoreError(f"reported: {' '.join(str(error).split())[:300]}") from error


def devices() -> list[str]:
    """List this Mac's devices. A virtual Mac has no Neural Engine."""
    kinds = ct.models.compute_device
    names = {kinds.MLNeuralEngineComputeDevice: NEURAL_ENGINE, kinds.MLGPUComputeDevice: GPU}
    with _as_store_error():
        found = kinds.MLComputeDevice.get_all_compute_devices()
    return [CPU, *(name for kind, name in names.items() if any(isinstance(each, kind) for each in found))]


def compile_package(package: Path, destination: Path) -> None:
    with _as_store_error():
        ct.models.utils.compile_model(str(package), str(destination))


@cache
def _open(path: Path, units: str) -> Any:
    return ct.models.CompiledMLModel(str(path), compute_units=ct.ComputeUnit[units])


def open_model(path: Path, units: str) -> None:
    with _as_store_error():
        _open(path, units)


def predict(path: Path, units: str, inputs: Arrays) -> Arrays:
    """Run a compiled model. Core ML reads inputs in place, so they must be writable float32 or int32."""
    held = {
        name: np.require(array, np.float32 if array.dtype.kind == "f" else np.int32, ["C", "W", "A"])
        for name, array in inputs.items()
    }
    try:
        with _as_store_error():
            outputs = _open(path, units).predict(dict(held))
    finally:
        now = time.monotonic()
        while _recent_inputs and _recent_inputs[0][0] < now - _HOLD_SECONDS:
            _recent_inputs.popleft()
        _recent_inputs.append((now, held))
        _latest_inputs[path, units] = held
    return {name: np.ascontiguousarray(array, np.float32) for name, array in outputs.items()}
