"""The table of ops, and the check of a program against it."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

from milrun.dtypes import Array
from milrun.errors import ModelError
from milrun.graph import Block, Op

# An argument comes as an array, 0-d for a scalar; its default is written as a plain value.
Flag = Array | bool
Int = Array | int
Real = Array | float
Ints = Array | Sequence[int]

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])

OPS: dict[str, Callable[..., Any]] = {}


def op(function: Function) -> Function:
    """Register a function as the MIL op of its name, less the underscore that avoids a Python builtin."""
    OPS[function.__name__.removesuffix("_")] = function
    return function


def ints(values: Ints | int) -> tuple[int, ...]:
    return tuple(np.ravel(values).tolist())


def choose(argument: str, given: str, options: Mapping[str, T]) -> T:
    """What `options` holds for a string argument, in whatever case the program spells it."""
    if given.lower() not in options:
        raise ModelError(f"{argument} '{given}' is not supported; expected one of {', '.join(options)}")
    return options[given.lower()]


def per_channel(values: Array, rank: int, axis: int = 1) -> Array:
    """A vector, shaped to broadcast along `axis` of a tensor of `rank`."""
    return values.reshape((-1,) + (1,) * (rank - 1 - axis % rank))


def check(block: Block) -> None:
    """Refuse a program that has an op, or an argument, that milrun does not know."""
    plain = [each for each in _walk(block) if each.function is None]
    if unknown := {each.kind for each in plain} - OPS.keys():
        raise ModelError(
            f"The model uses ops that milrun does not run: {', '.join(sorted(unknown))}. "
            "It runs the iOS 15 to 17 op sets and part of iOS 18's; see `milrun.ops.OPS`."
        )
    for each in plain:
        _check_arguments(each.kind, frozenset([*each.inputs, "blocks"] if each.blocks else each.inputs))


def _walk(block: Block) -> Iterator[Op]:
    for each in block.ops:
        yield each
        for nested in each.blocks:
            yield from _walk(nested)


@cache
def _check_arguments(kind: str, names: frozenset[str]) -> None:
    signature = inspect.signature(OPS[kind])
    try:
        signature.bind(**dict.fromkeys(names))
    except TypeError as error:
        raise ModelError(f"Cannot run {kind}: {error}. It takes {', '.join(signature.parameters)}.") from None
