"""What is compiled for processors that may not be here."""

import os
import platform
import re
import subprocess
import sys

import pytest

from milrun.kernels import processor

ASSEMBLE_TILES = """
import sys
if "arm" in sys.argv:
    from arm.tracing import target_arm
    target_arm()
from llvmlite import binding, ir
from milrun.kernels import gemm, integers, processor
from milrun.kernels.emit import FLOAT, I64

at, module = FLOAT.as_pointer(), ir.Module()
for format in integers.WeightFormat:
    kinds = at, I64, I64, at, at, I64, ir.IntType(1), at, I64, at, at
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), kinds), format.name)
    builder = ir.IRBuilder(function.append_basic_block())
    gemm._emit_tile(builder, format, gemm.TILE_ROWS if format in integers.FAST_FORMATS else 2, *function.args)
    builder.ret_void()
print(processor.PROCESSOR.target_machine().emit_assembly(binding.parse_assembly(str(module))))
"""


def assemble(request, name, features, *arguments):
    environment = os.environ | {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    command, folder = (
        [sys.executable, "-c", ASSEMBLE_TILES, *arguments],
        request.config.rootpath / "benchmarks",
    )
    assembly = subprocess.check_output(command, env=environment, cwd=folder, text=True)
    assert "llvm." not in assembly  # a misspelt instruction becomes a call
    return assembly


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 processor")
@pytest.mark.parametrize(
    ("features", "instruction"),
    [
        ("+avx,+avx2", "vpmaddubsw.*ymm"),
        ("+avx,+avx2,+avxvnni", "vpdpbusd.*ymm"),
        ("+avx,+avx2,+avx512f,+avx512bw", "vpmaddubsw.*zmm"),
        ("+avx,+avx2,+avx512f,+avx512bw,+avx512vnni", "vpdpbusd.*zmm"),
    ],
)
def test_every_product_compiles_for_x86(request, features, instruction):
    assert re.search(instruction, assemble(request, "x86-64", features))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 processor")
@pytest.mark.parametrize(
    ("name", "features", "instruction"),
    [
        ("cortex-a76", "+dotprod", "sdot"),
        ("generic", "+dotprod", "sdot"),
        ("apple-m2", "+dotprod,+i8mm", "sdot"),
        ("neoverse-v1", "+dotprod,+i8mm", "smmla"),
    ],
)
def test_arm_multiplies_in_loops_that_keep_to_their_registers(request, name, features, instruction):
    blocks = re.split(r"^\S+:|^\s+b\.\w+\s.*", assemble(request, name, features, "arm"), flags=re.MULTILINE)
    for product in instruction, "fmla":
        (loop,) = (block for block in blocks if block.count(f"\t{product}\t") == 24)
        assert not re.search(r"\[sp|ld1r|dup", loop)


@pytest.mark.parametrize(
    ("cpu_info", "instruction"),
    [
        (None, "sdot"),  # a Mac
        ("Features\t: fp asimd asimddp\nCPU implementer\t: 0x41", "sdot"),  # a Raspberry Pi 5
        ("Features\t: fp asimd asimddp i8mm bf16\nCPU implementer\t: 0x41", "smmla"),  # Graviton 3
        ("Features\t: fp asimd asimddp i8mm bf16\nCPU implementer\t: 0x61", "sdot"),  # Docker on an M2
    ],
)
def test_arm_is_detected_even_where_llvm_has_no_name_for_it(monkeypatch, tmp_path, cpu_info, instruction):
    def no_features():
        raise RuntimeError

    for variable in "NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES":
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(processor.binding, "get_host_cpu_name", lambda: "generic")
    monkeypatch.setattr(processor.binding, "get_host_cpu_features", no_features)
    monkeypatch.setattr(processor, "__cpu_features__", {"ASIMDDP": True})
    monkeypatch.setattr(processor, "CPU_INFO", tmp_path / "cpuinfo")
    if cpu_info:
        processor.CPU_INFO.write_text(cpu_info)
    assert processor._detect().byte_product == instruction
