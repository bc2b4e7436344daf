"""The types and decorators for writing kernels. They only record functions, so they need no numba."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])


class Kind(Enum):
    """The type of a value inside a kernel."""

    VOID = auto()
    BOOL = auto()
    INT32 = auto()
    INT = auto()
    FLOAT = auto()
    VEC = auto()
    POINTER = auto()


@dataclass(frozen=True)
class ArrayKind:
    """An array of any strides. Kernels write to it through pointers."""

    dtype: np.dtype[Any]
    rank: int


@dataclass(frozen=True)
class Routine:
    function: Callable[..., Any]
    is_inline: bool


@dataclass(frozen=True)
class Instruction:
    stub: Callable[..., Any]
    emit: Callable[..., Any]
    result: Kind
    parameters: tuple[Kind, ...]


undeclared: list[Routine | Instruction] = []  # what the compiler has yet to tell numba about


def subroutine(function: Function) -> Function:
    """A function that kernels call."""
    undeclared.append(Routine(function, is_inline=False))
    return function


def inline(function: Function) -> Function:
    """A small function that kernels call in their inner loops."""
    undeclared.append(Routine(function, is_inline=True))
    return function


def instruction(result: Kind, *parameters: Kind) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *values)` into a function for kernels. A number given for a vector fills it."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def stub() -> None: ...

        stub.__name__ = stub.__qualname__ = emit.__name__
        undeclared.append(Instruction(stub, emit, result, parameters))
        return stub

    return decorate
