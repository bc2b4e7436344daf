"""The float16 trial: round what a program declares as fp16, as a device does, and note what overflows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from milrun.graph import Block, Op, Var
from milrun.ops import OPS


def round_results(block: Block, overflows: dict[str, float]) -> None:
    """Make `block` round its fp16 inputs and results; each one that overflows is entered in `overflows`."""
    given = tuple(replace(var) for var in block.inputs)
    block.ops[:0] = [Op("identity", {"x": new}, (old,)) for new, old in zip(given, block.inputs, strict=True)]
    block.inputs = given
    for op in block.ops:
        for nested in op.blocks:
            round_results(nested, overflows)
        if any(var.dtype == "fp16" for var in op.outputs):
            op.function = partial(_rounded, op.function or OPS[op.kind], op.outputs, overflows)


def _rounded(
    function: Callable[..., Any], outputs: tuple[Var, ...], overflows: dict[str, float], /, **arguments: Any
) -> tuple[Any, ...]:
    result = function(**arguments)
    results = list(result) if isinstance(result, tuple) else [result]
    for position, (var, exact) in enumerate(zip(outputs, results, strict=True)):
        if var.dtype == "fp16":
            results[position] = rounded = np.asarray(exact).astype(np.float16).astype(np.float32)
            if np.isinf(rounded).any() and (lost := np.isinf(rounded) & np.isfinite(exact)).any():
                peak = float(np.abs(np.asarray(exact)[lost]).max())
                overflows[var.name] = max(peak, overflows.get(var.name, 0))
    return tuple(results)
