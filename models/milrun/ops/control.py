"""Control flow, lists and a classifier's labels. `blocks` are the op's nested blocks, as functions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from milrun.dtypes import COMPUTED, Array
from milrun.ops.registry import Flag, Int, Ints, choose, ints, op

Blocks = Sequence[Callable[..., tuple[Any, ...]]]


@dataclass(frozen=True)
class TensorList:
    elements: list[Array]
    blank: Array  # what an element holds until it is written


@op
def cond(pred: Flag, blocks: Blocks) -> tuple[Any, ...]:
    if_true, if_false = blocks
    return if_true() if pred else if_false()


@op
def while_loop(loop_vars: tuple[Any, ...], blocks: Blocks) -> tuple[Any, ...]:
    condition, body = blocks
    while condition(*loop_vars)[0]:
        loop_vars = body(*loop_vars)
    return loop_vars


@op
def make_list(
    init_length: Int = 1,
    dynamic_length: Flag = True,
    elem_shape: tuple[Int | str, ...] = (),
    dtype: str = "fp32",
) -> TensorList:
    sizes = [0 if isinstance(size, str) else int(size) for size in elem_shape]  # a string is a symbol
    blank = np.zeros(sizes, choose("dtype", dtype, COMPUTED))
    return TensorList([blank] * ints(init_length)[0], blank)


@op
def list_length(ls: TensorList) -> Array:
    return np.array(len(ls.elements), np.int32)


@op
def list_scatter(ls: TensorList, indices: Ints, value: Array) -> TensorList:
    elements = ls.elements + [ls.blank] * (max(ints(indices), default=-1) + 1 - len(ls.elements))
    for index, element in zip(ints(indices), value, strict=True):
        elements[index] = np.asarray(element)
    return TensorList(elements, ls.blank)


@op
def list_write(ls: TensorList, index: Int, value: Array) -> TensorList:
    return list_scatter(ls, ints(index), value[None])


@op
def list_read(ls: TensorList, index: Int) -> Array:
    return ls.elements[ints(index)[0]]


@op
def list_gather(ls: TensorList, indices: Ints) -> Array:
    return np.stack([list_read(ls, index) for index in ints(indices)])


@op
def classify(probabilities: Array, classes: Sequence[Any]) -> tuple[Any, dict[Any, float]]:
    """The best label, and every label's probability."""
    scores = dict(zip(np.array(classes).tolist(), probabilities.ravel().tolist(), strict=True))
    return max(scores, key=scores.__getitem__), scores
