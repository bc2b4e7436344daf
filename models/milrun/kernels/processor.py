"""The processor that kernels are compiled for: this one, unless numba's variables name another."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from llvmlite import binding
from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

CPU_INFO = Path("/proc/cpuinfo")
APPLE_IMPLEMENTER = "0x61"


@dataclass(frozen=True)
class Processor:
    """What a processor can do. Kernels ask this, and test no feature themselves."""

    triple: str
    name: str
    features: str  # as LLVM lists them

    def _has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86")

    @property
    def is_arm(self) -> bool:
        return self.triple.startswith(("aarch64", "arm64"))

    @property
    def register_floats(self) -> int:
        return 16 if self._has("avx512f") else 8 if self._has("avx") else 4

    @property
    def multiplies_pairs(self) -> bool:
        """Whether one instruction multiplies 16-bit or 8-bit numbers, and adds up neighbouring products."""
        return self._has("avx2")

    @property
    def byte_product(self) -> Literal["vpdpbusd", "smmla", "sdot"] | None:
        """The fastest instruction that sums products of bytes in 32 bits."""
        if self._has("avx512vnni" if self.register_floats == 16 else "avxvnni"):
            return "vpdpbusd"
        if self._has("i8mm") and not self.name.startswith("apple"):  # Apple's smmla is no faster than sdot
            return "smmla"
        return "sdot" if self._has("dotprod") else None

    def target_machine(self) -> binding.TargetMachine:
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        relocation = "static" if self.is_x86 else "default"
        target = binding.Target.from_triple(self.triple)
        return target.create_target_machine(self.name, self.features, opt=3, reloc=relocation, jit=True)


def _host_features() -> str:
    try:
        features = str(binding.get_host_cpu_features().flatten()).split(",")
    except RuntimeError:  # LLVM cannot tell on some systems, and then goes by the name
        features = []
    if __cpu_features__.get("ASIMDDP"):  # LLVM does not always list Arm's products of bytes
        features = [each for each in features if each[1:] not in ("dotprod", "i8mm")] + ["+dotprod"]
        words = CPU_INFO.read_text().split() if CPU_INFO.exists() else []
        if "i8mm" in words and APPLE_IMPLEMENTER not in words:  # a virtual machine hides an Apple chip's name
            features.append("+i8mm")
    return ",".join(filter(None, features))


def _detect() -> Processor:
    name = os.environ.get("NUMBA_CPU_NAME")
    features = os.environ.get("NUMBA_CPU_FEATURES", "" if name == "generic" else _host_features())
    return Processor(binding.get_process_triple(), name or binding.get_host_cpu_name(), features)


PROCESSOR = _detect()
REGISTER_FLOATS = PROCESSOR.register_floats
LANES = max(16, 2 * REGISTER_FLOATS)  # a vector spans several registers, which hides latency
TILE_ROWS = 8 if REGISTER_FLOATS == 16 else 6  # of a product's sums: as many as the registers hold
