"""An Arm Python under qemu. It needs qemu-aarch64-static, micromamba and uv."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

ROOT = Path(__file__).resolve().parents[2]
HOME = user_cache_path("sonant-benchmarks") / "arm"
PYTHON = "3.11"


class Core(NamedTuple):
    name: str  # LLVM's
    features: str
    emulated: str  # qemu's nearest core, which refuses the instructions that this one lacks
    modelled: str  # llvm-mca's nearest core
    pipes: int  # for vectors

    def variables(self) -> dict[str, str]:
        """Tell milrun the core, since qemu shows the host's /proc/cpuinfo."""
        return {"NUMBA_CPU_NAME": self.name, "NUMBA_CPU_FEATURES": self.features}


# llvm-mca takes every Apple core for one of 2013. Neoverse V1 has the M1's four vector pipes.
CORES = {
    "m1": Core("apple-m1", "+neon,+dotprod", "neoverse-n1", "neoverse-v1", 4),
    "m2": Core("apple-m2", "+neon,+dotprod,+i8mm", "max", "neoverse-v1", 4),
    "pi5": Core("cortex-a76", "+neon,+dotprod", "cortex-a76", "neoverse-n1", 2),
    "graviton3": Core("neoverse-v1", "+neon,+dotprod,+i8mm", "max", "neoverse-v1", 4),
}


def _install() -> None:
    conda = f"micromamba create -qy --platform linux-aarch64 -c conda-forge python={PYTHON}"
    subprocess.run([*conda.split(), "sysroot_linux-aarch64=2.28", "-p", HOME], check=True)
    pip = f"uv pip install -q --python-platform aarch64-manylinux_2_28 --python-version {PYTHON}"
    packages = "numba", "numpy", "platformdirs", "protobuf", "scipy"
    subprocess.run(
        [*pip.split(), "--target", HOME / "site", "-c", ROOT / "constraints.txt", *packages], check=True
    )


def start(core: Core, *arguments: object) -> "subprocess.Popen[bytes]":
    """Start Python with pipes for its input and output. It can import milrun."""
    if not (HOME / "site").exists():
        _install()
    environment = core.variables() | {
        "PYTHONPATH": os.pathsep.join(map(str, (ROOT / "models", HOME / "site"))),
        "LD_LIBRARY_PATH": str(HOME / "lib"),
        "NUMBA_CACHE_DIR": str(HOME / "kernels"),
        "OPENBLAS_NUM_THREADS": "1",
        "PATH": os.environ["PATH"],
    }
    qemu = "qemu-aarch64-static", "-cpu", core.emulated, "-L", HOME / "aarch64-conda-linux-gnu" / "sysroot"
    command = [*map(str, (*qemu, HOME / "bin" / f"python{PYTHON}", *arguments))]
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
