"""Apply rules to a block, and match patterns in it."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, TypeGuard, TypeVar

import numpy as np

from milrun.graph import Block, Op, Var

# A rule returns the ops that replace an op and make its outputs, or None. Unread ops are then removed.
Rule = Callable[["Editor", Op], list[Op] | None]
# A name binds a variable, a number matches a constant, and (kind, x) or (kind, x, y) matches an op.
Pattern = str | float | tuple[Any, ...]
AnyOp = TypeVar("AnyOp", bound=Op)
COMMUTATIVE = ("add", "mul")


class Editor:
    def __init__(self, block: Block) -> None:
        self.block = block
        self.memo: dict[Any, Any] = {}  # what the rules of one pass share
        self._producers: dict[Var, Op] = {}
        self._readers = Counter(block.outputs)
        for op in block.ops:
            self._enter(op)
        for op in reversed(block.ops):
            if self._is_live(op) and not any(self._readers[var] for var in op.outputs):
                self._drop(op)

    def apply(self, *rules: Rule) -> None:
        """One pass, in order. The rules see each replacement again."""
        done, waiting = [], self.block.ops[::-1]
        while waiting:
            op = waiting.pop()
            if not self._is_live(op):
                continue
            replacement = next((ops for rule in rules if (ops := rule(self, op)) is not None), None)
            if replacement is None:
                done.append(op)
                continue
            for new in replacement:
                self._enter(new)
            self._drop(op)
            waiting += reversed(replacement)
        self.block.ops = [op for op in done if self._is_live(op)]
        self.memo = {}

    def producer(self, var: Var) -> Op | None:
        return self._producers.get(var)

    def reader_count(self, var: Var) -> int:
        return self._readers[var]

    def fusable_producer(self, var: Var, *kinds: str) -> Op | None:
        """The op that makes `var`, if it is one of `kinds` and can be fused into `var`'s only reader."""
        op = self._producers.get(var)
        return op if op and op.kind in kinds and self._readers[var] == len(op.outputs) == 1 else None

    def fusable_producer_of(self, var: Var, kind: type[AnyOp]) -> AnyOp | None:
        """Like `fusable_producer`, for a fused op of the class `kind`."""
        op = self._producers.get(var)
        return op if isinstance(op, kind) and self._readers[var] == len(op.outputs) == 1 else None

    def add_output(self, op: Op, var: Var) -> None:
        op.outputs += (var,)
        self._producers[var] = op

    def match(self, op: Op, pattern: tuple[Any, ...]) -> dict[str, Var] | None:
        """The variables that the pattern's names stand for, if `op` ends it."""
        return next(self._match_op(op, pattern, {}), None)

    def _match_op(self, op: Op, pattern: tuple[Any, ...], bound: dict[str, Var]) -> Iterator[dict[str, Var]]:
        kind, first, *second = pattern
        if op.kind == kind and not second:
            yield from self._match(arg(op, "x"), first, bound)
        elif op.kind == kind:
            for x, y in operands(op):
                for found in self._match(x, first, bound):
                    yield from self._match(y, second[0], found)

    def _match(self, var: Var, pattern: Pattern, bound: dict[str, Var]) -> Iterator[dict[str, Var]]:
        if isinstance(pattern, str):
            if bound.get(pattern, var) is var:
                yield {**bound, pattern: var}
        elif not isinstance(pattern, tuple):
            if scalar(var) == pattern:
                yield bound
        elif op := self.fusable_producer(var, pattern[0]):
            yield from self._match_op(op, pattern, bound)

    def _is_live(self, op: Op) -> bool:
        return not op.outputs or self._producers.get(op.outputs[0]) is op

    def _enter(self, op: Op) -> None:
        self._producers.update(dict.fromkeys(op.outputs, op))
        self._readers.update(op.reads())

    def _drop(self, op: Op) -> None:
        unread = [op]
        while unread:
            op = unread.pop()
            for var in op.outputs:
                if self._producers.get(var) is op:
                    del self._producers[var]
            for var in op.reads():
                self._readers[var] -= 1
                if not self._readers[var]:
                    var.value = None  # so that weights are freed as they are repacked
                    producer = self._producers.get(var)
                    if producer and not any(self._readers[each] for each in producer.outputs):
                        unread.append(producer)


def arg(op: Op, name: str) -> Var:
    given = op.inputs[name]
    assert isinstance(given, Var)
    return given


def group(op: Op, name: str) -> tuple[Var, ...]:
    """An input that may be missing, single or variadic."""
    given = op.inputs.get(name, ())
    return given if isinstance(given, tuple) else (given,)


def value(op: Op, name: str, default: Any = None) -> Any:
    """A constant input; None if it is computed."""
    return arg(op, name).value if name in op.inputs else default


def has_constant_inputs(op: Op, *varying: str) -> bool:
    """Whether all inputs but `varying` are constants."""
    return all(var.value is not None for name in op.inputs if name not in varying for var in group(op, name))


def operands(op: Op) -> list[tuple[Var, Var]]:
    """List a binary op's operands in each valid order, with (y, x) first if the op commutes."""
    x, y = arg(op, "x"), arg(op, "y")
    return [(y, x), (x, y)] if op.kind in COMMUTATIVE else [(x, y)]


def scalar(var: Var) -> float | None:
    return float(var.value.item()) if isinstance(var.value, np.ndarray) and var.value.size == 1 else None


def is_float(*variables: Var) -> bool:
    return all(var.dtype in ("fp16", "fp32") and var.shape is not None for var in variables)


def is_static(shape: tuple[int | None, ...] | None) -> TypeGuard[tuple[int, ...]]:
    return shape is not None and None not in shape


def constant(given: Any) -> Var:
    """Wrap a value as a constant variable. An array's shape is recorded for rules to read."""
    return Var("constant", shape=getattr(given, "shape", None), value=given)


def make(
    kind: str,
    outputs: Var | tuple[Var, ...],
    function: Callable[..., Any] | None = None,
    /,
    **inputs: Any,
) -> Op:
    """An op. An input that is not a variable, or a tuple of them, becomes a constant; None is left out."""

    def wrap(given: Any) -> Any:
        variadic = isinstance(given, tuple) and all(isinstance(each, Var) for each in given)
        return given if variadic or isinstance(given, Var) else constant(given)

    given = {name: wrap(each) for name, each in inputs.items() if each is not None}
    return Op(kind, given, outputs if isinstance(outputs, tuple) else (outputs,), function=function)


def make_kernel(
    kind: str, outputs: Var | tuple[Var, ...], kernel: Callable[..., Any], /, **inputs: Any
) -> Op:
    op = make(kind, outputs, kernel, **inputs)
    op.is_kernel = True
    return op
