"""Run a block's ops in order. The executor knows no op."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from milrun.errors import OP_FAILURES, EngineError, InputError, MilrunError, ModelError
from milrun.graph import Block, Op, Var
from milrun.ops import OPS


class CompiledOp(NamedTuple):
    """An op with its constants bound, and its variables as positions in the list of live values."""

    function: Callable[..., Any]
    singles: tuple[tuple[str, int], ...]
    groups: tuple[tuple[str, tuple[int, ...]], ...]
    writes: tuple[int, ...]
    frees: list[int]
    label: str
    is_kernel: bool


class Executor:
    """A block compiled to a flat list of steps. It holds no state between runs, and does not hold the block.

    `Executor(block)(*inputs)` gives a tuple of the block's outputs.
    """

    def __init__(self, block: Block, captured: Sequence[Var] = ()) -> None:
        self._slots = {var: slot for slot, var in enumerate((*captured, *block.inputs))}
        self._arity = len(self._slots)
        self._initial: list[Any] = []
        self.constants: list[Any] = []
        self._steps = [self._compile(op) for op in block.ops]
        self._outputs = [self._slot(var) for var in block.outputs]
        del self._slots
        seen = set(self._outputs)
        for step in reversed(self._steps):
            used = {*step.writes, *(slot for _, slot in step.singles)}
            used.update(slot for _, group in step.groups for slot in group)
            step.frees.extend(used - seen)
            seen |= used

    def __call__(self, *inputs: Any) -> tuple[Any, ...]:
        return self.run_interleaved([list(inputs)])[0]

    def run_interleaved(self, runs: Sequence[list[Any]]) -> list[tuple[Any, ...]]:
        """Run each step on every list of inputs before the next step, while its weights are in the cache.

        The lists become the runs' live values, so that an input can be freed like any other value.
        """
        for values in runs:
            if len(values) != self._arity:
                raise ModelError(f"A block that takes {self._arity} values was given {len(values)}.")
            values += self._initial
        for (function, singles, groups, writes, frees, label, is_kernel), values in product(
            self._steps, runs
        ):
            arguments = {name: values[slot] for name, slot in singles}
            for name, group in groups:
                arguments[name] = tuple([values[slot] for slot in group])
            try:
                result = function(**arguments)
                if type(result) is np.ndarray and len(writes) == 1:
                    values[writes[0]] = result
                else:
                    _store(values, writes, result)
            except MemoryError:
                raise
            except Exception as error:
                raise _explain(error, label, is_kernel, arguments) from error
            result = None
            for slot in frees:
                values[slot] = None
        return [tuple([values[slot] for slot in self._outputs]) for values in runs]

    def _define(self, var: Var) -> int:
        self._slots[var] = slot = self._arity + len(self._initial)
        self._initial.append(var.value)
        return slot

    def _slot(self, var: Var) -> int:
        if var in self._slots:
            return self._slots[var]
        if var.value is None:
            raise ModelError(f"'{var.name}' is read before any op makes it.")
        self.constants.append(var.value)
        return self._define(var)

    def _compile(self, op: Op) -> CompiledOp:
        function = op.function or OPS[op.kind]
        bound, singles, groups = {}, [], []
        for name, given in op.inputs.items():
            if isinstance(given, tuple):
                groups.append((name, tuple(self._slot(var) for var in given)))
            elif given.value is None:
                singles.append((name, self._slot(given)))
            else:
                bound[name] = given.value
        self.constants.extend(bound.values())
        if op.blocks:
            captured = [var for var in dict.fromkeys(op.reads()) if var in self._slots]
            nested = [Executor(block, captured) for block in op.blocks]
            self.constants.extend(value for executor in nested for value in executor.constants)
            groups.append(("captured", tuple(self._slots[var] for var in captured)))
            function = partial(_with_blocks, function, nested)
        writes = tuple(self._define(var) for var in op.outputs)
        label = f"{op.kind} '{op.outputs[0].name}'" if op.outputs else op.kind
        return CompiledOp(
            partial(function, **bound), tuple(singles), tuple(groups), writes, [], label, op.is_kernel
        )


def _with_blocks(
    function: Callable[..., Any], nested: list[Executor], /, captured: tuple[Any, ...], **arguments: Any
) -> Any:
    """Call a control-flow op with its blocks as functions that see the enclosing values."""
    return function(blocks=[partial(executor, *captured) for executor in nested], **arguments)


def _store(values: list[Any], writes: tuple[int, ...], result: Any) -> None:
    results = result if isinstance(result, tuple) else (result,)
    if len(results) != len(writes):
        raise ModelError(f"it gives {len(results)} results, and the program names {len(writes)}")
    for slot, value in zip(writes, results, strict=True):
        values[slot] = np.asarray(value) if isinstance(value, np.generic) else value


def _explain(error: Exception, label: str, is_kernel: bool, arguments: dict[str, Any]) -> MilrunError:
    """Turn an op's exception into the error that blames the inputs, the model or milrun.

    A kernel checks what it is given, so whatever else it raises is ours. A plain op leaves the checks to
    NumPy: sizes that disagree and indices out of range come from the inputs, and the rest from the model.
    """
    shapes = ", ".join(
        f"{name} {list(array.shape)}"
        for name, given in arguments.items()
        for array in (given if isinstance(given, tuple) else (given,))
        if isinstance(array, np.ndarray)
    )
    if not isinstance(error, (InputError, ModelError) if is_kernel else OP_FAILURES):
        return EngineError(f"A fault in milrun stopped {label}, which got {shapes or 'no arrays'}: {error!r}")
    if shapes and isinstance(error, ValueError | IndexError):
        return InputError(f"The inputs do not fit {label}, which got {shapes}: {error}")
    return ModelError(f"Cannot run {label}: {error}")
