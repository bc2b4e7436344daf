"""The devices that a package can run on, and the route that says which one an input goes to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sonant_models.coreml.system import macos_major
from sonant_models.package import Package, Precision
from sonant_models.signature import flexible_length
from sonant_models.store.plans import Plan

NEURAL_ENGINE, GPU, CPU, MILRUN = "Neural Engine", "GPU", "CPU", "milrun"
COMPUTE_UNITS = {NEURAL_ENGINE: "CPU_AND_NE", GPU: "CPU_AND_GPU", CPU: "CPU_ONLY"}

_HINTS_FROM_MACOS = 15
_FLOAT32_ON_CPU_FROM_MACOS = 27


@dataclass(frozen=True)
class DeviceOption:
    """A Core ML device, running either the package itself or its fixed-shape variants."""

    device: str
    fixed: bool = False
    hinted: bool = False  # Core ML is told that shapes change rarely, so it prepares for each new one

    def __str__(self) -> str:
        return self.device + " (fixed shapes)" * self.fixed + " (reshape hint)" * self.hinted


@dataclass(frozen=True)
class Route:
    """Where a package runs: on the first device option that takes the input's length, or else on milrun."""

    plan: Plan
    device_options: tuple[DeviceOption, ...]
    compiled: Mapping[str, Path]  # by the name of the package or variant


@dataclass(frozen=True)
class Placement:
    device: str  # the choice, or the CPU if Core ML gives the chosen device no op
    reason: str
    choice: str = MILRUN  # the winner of the race
    ops: dict[str, int] | None = None  # how many Core ML gives each device, if it says


def device_options(package: Package, precision: Precision, with_variants: bool) -> list[DeviceOption]:
    devices = [NEURAL_ENGINE, GPU, CPU]
    if precision == "float32":
        devices.remove(NEURAL_ENGINE)  # it computes only in float16
    if package.recurrent or (precision == "float32" and macos_major() >= _FLOAT32_ON_CPU_FROM_MACOS):
        devices.remove(GPU)  # both are known to abort there
    found = [DeviceOption(device) for device in devices]
    if NEURAL_ENGINE in devices and flexible_length(package) and macos_major() >= _HINTS_FROM_MACOS:
        # Without the hint, only the default length reaches the Neural Engine (apple/coremltools 2370).
        found.append(DeviceOption(NEURAL_ENGINE, hinted=True))
    if with_variants and package.variants:
        found += [DeviceOption(device, fixed=True) for device in devices if device != CPU]
    return found
