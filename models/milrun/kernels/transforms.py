"""Compiles each tiling's forward and backward transform to straight-line code."""

from typing import Any

import numpy as np
from llvmlite import ir

from milrun.kernels.emit import FLOAT, FUSED, I64, cases, loop, read, write
from milrun.kernels.language import Kind, instruction, subroutine
from milrun.kernels.processor import LANES, REGISTER_FLOATS
from milrun.kernels.simd import Pointer, pointer
from milrun.kernels.tilings import TILINGS, Matrix

REGISTER = ir.VectorType(FLOAT, REGISTER_FLOATS)


def _emit_product(builder: Any, matrix: Matrix, values: list[Any]) -> list[Any]:
    """matrix @ values, with no work for zeros and ones."""
    results = []
    for coefficients in matrix.round(12):
        total = None
        for i in sorted(np.flatnonzero(coefficients), key=lambda i: coefficients[i] != 1):
            term = values[i]
            if coefficients[i] != 1:
                term = builder.fmul(term, REGISTER([float(coefficients[i])] * REGISTER_FLOATS), flags=FUSED)
            total = term if total is None else builder.fadd(total, term, flags=FUSED)
        results.append(total)
    return results


@instruction(Kind.VOID, Kind.INT, pointer, pointer, Kind.INT)
def _emit_transforms(builder: Any, which: Any, source: Any, target: Any, registers: Any) -> None:
    chains = [chain for tiling in TILINGS for chain in tiling.chains()]
    for index in cases(builder, which, range(len(chains))):
        chain = chains[index]
        with loop(builder, registers, []) as register:
            column = builder.mul(register, I64(REGISTER_FLOATS))
            given, wanted = builder.gep(source, [column]), builder.gep(target, [column])
            rows = range(chain[0].shape[1])
            values = [read(builder, builder.gep(given, [I64(i * LANES)]), REGISTER) for i in rows]
            for matrix in chain:
                values = _emit_product(builder, matrix, values)
            for i, value in enumerate(values):
                write(builder, builder.gep(wanted, [I64(i * LANES)]), value)


@subroutine
def transform(which: int, source: Pointer, target: Pointer, columns: int) -> None:
    """Apply chain `which` down a panel: twice a tiling's index for forward, and one more for backward."""
    _emit_transforms(which, source, target, columns // REGISTER_FLOATS)
