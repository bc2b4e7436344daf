"""What a package may run on, best first."""

from __future__ import annotations

import platform
from dataclasses import dataclass

from sonant_models.package import Package, Precision

NEURAL_ENGINE, GPU, CPU, MILRUN = "Neural Engine", "GPU", "CPU", "milrun"
COMPUTE_UNITS = {NEURAL_ENGINE: "CPU_AND_NE", GPU: "CPU_AND_GPU", CPU: "CPU_ONLY"}

OLDEST_MACOS = 14  # the packages use the iOS 17 op set
_FLOAT32_ON_CPU_FROM_MACOS = 27


@dataclass(frozen=True)
class Placement:
    device: str
    reason: str


def macos_version() -> str:
    """Empty on other systems."""
    return platform.mac_ver()[0]


def macos_major() -> int:
    return int(macos_version().split(".")[0] or 0)


def candidates(package: Package, precision: Precision) -> list[str]:
    devices = [NEURAL_ENGINE, GPU, CPU]
    if precision == "float32":
        devices.remove(NEURAL_ENGINE)  # it computes only in float16
    if package.recurrent or (package.needs_float32 and macos_major() >= _FLOAT32_ON_CPU_FROM_MACOS):
        devices.remove(GPU)  # both are known to abort there
    return devices
