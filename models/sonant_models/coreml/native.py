"""The only code that calls Core ML. It runs in the worker, as Core ML holds the GIL and can crash."""

from __future__ import annotations

import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np

from sonant_models.coreml.devices import COMPUTE_UNITS, CPU, GPU, NEURAL_ENGINE, DeviceOption
from sonant_models.errors import StoreError
from sonant_models.package import Arrays

# Core ML lets go of a call's inputs about a second later, on a thread without the GIL.
# If that drops the last reference, the process dies (apple/coremltools 2827).
_HOLD_SECONDS = 3
_recent_inputs: deque[tuple[float, Arrays]] = deque()
_latest_inputs: dict[tuple[Path, DeviceOption], Arrays] = {}


@contextmanager
def _as_store_error() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # coremltools raises the bare class
        raise StoreError(f"reported: {' '.join(str(error).split())[:300]}") from error


def _name(device: Any) -> str:
    kinds = ct.models.compute_device
    if isinstance(device, kinds.MLNeuralEngineComputeDevice):
        return NEURAL_ENGINE
    return GPU if isinstance(device, kinds.MLGPUComputeDevice) else CPU


def _units(option: DeviceOption) -> Any:
    return ct.ComputeUnit[COMPUTE_UNITS[option.device]]


def devices() -> set[str]:
    """Name this Mac's devices. A virtual Mac has no Neural Engine."""
    with _as_store_error():
        return {CPU, *map(_name, ct.models.compute_device.MLComputeDevice.get_all_compute_devices())}


def planned_ops(path: Path, option: DeviceOption) -> Counter[str]:
    """Count the ops that Core ML gives each device. Constants have none. It needs macOS 14.4."""
    from coremltools.models.compute_plan import MLComputePlan  # coremltools itself does not import it

    with _as_store_error():
        plan = MLComputePlan.load_from_path(str(path), _units(option))
        operations = _operations(plan.model_structure.program.functions["main"].block)
        usages = map(plan.get_compute_device_usage_for_mlprogram_operation, operations)
        return Counter(_name(usage.preferred_compute_device) for usage in usages if usage)


def _operations(block: Any) -> Iterator[Any]:
    for operation in block.operations:
        yield operation
        for inner in operation.blocks:
            yield from _operations(inner)


def compile_package(package: Path, destination: Path) -> None:
    with _as_store_error():
        ct.models.utils.compile_model(str(package), str(destination))


@cache
def _open(path: Path, option: DeviceOption) -> Any:
    hints = {"reshapeFrequency": ct.ReshapeFrequency.Infrequent} if option.hinted else None
    return ct.models.CompiledMLModel(str(path), compute_units=_units(option), optimization_hints=hints)


def open_model(path: Path, option: DeviceOption) -> None:
    with _as_store_error():
        _open(path, option)


def predict(path: Path, option: DeviceOption, inputs: Arrays) -> Arrays:
    """Run a compiled model. Core ML reads inputs in place, so they must be writable float32 or int32."""
    held = {
        name: np.require(array, np.float32 if array.dtype.kind == "f" else np.int32, ["C", "W", "A"])
        for name, array in inputs.items()
    }
    try:
        with _as_store_error():
            outputs = _open(path, option).predict(dict(held))
    finally:
        now = time.monotonic()
        while _recent_inputs and _recent_inputs[0][0] < now - _HOLD_SECONDS:
            _recent_inputs.popleft()
        _recent_inputs.append((now, held))
        _latest_inputs[path, option] = held
    return {name: np.ascontiguousarray(array, np.float32) for name, array in outputs.items()}
