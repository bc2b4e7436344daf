"""Chains of reshapes, transposes and gathers that only move whole rows become an index on a product."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from milrun.dtypes import Array
from milrun.executor import Executor
from milrun.graph import Block, Op, Var
from milrun.rewrites.editor import Editor, group, has_constant_inputs, is_static, operands
from milrun.rewrites.fused import Linear

MOVES = {"reshape", "transpose", "gather", "slice_by_index", "concat", "expand_dims", "squeeze"}
NARROWEST_ROW = 16
MOST_ELEMENTS = 1 << 24  # a chain is traced by running it


def _trace(editor: Editor, var: Var, private: bool = False) -> tuple[Var, Array] | None:
    """(origin, rows) such that `var` is those rows of `origin`. A `private` chain has no other reader."""
    chain: dict[Op, None] = {}
    origins: set[Var] = set()

    def visit(each: Var) -> None:
        op = editor.producer(each)
        if not op or op.kind not in MOVES or not has_constant_inputs(op, "x", "values"):
            origins.add(each)
        elif op not in chain:
            for given in group(op, "x") + group(op, "values"):
                visit(given)
            chain[op] = None

    visit(var)
    origin, *others = origins
    reads = Counter([var, *(each for op in chain for each in op.reads())])
    if private and any(editor.reader_count(each) > reads[each] for op in chain for each in op.outputs):
        return None
    if not chain or others or origin.value is not None or not is_static(origin.shape) or not origin.shape:
        return None
    size, width = math.prod(origin.shape), origin.shape[-1]
    if width < NARROWEST_ROW or not 0 < size <= MOST_ELEMENTS:
        return None
    (moved,) = Executor(Block((origin,), list(chain), (var,)))(
        np.arange(size, dtype=np.int32).reshape(origin.shape)
    )
    if not moved.ndim or moved.shape[-1] % width:
        return None
    moved = moved.reshape(-1, width)
    rows = moved[:, 0] // width
    return (
        (origin, rows)
        if np.array_equal(moved, rows[:, None] * width + np.arange(width, dtype=np.int32))
        else None
    )


def _unless_in_order(rows: Array, origin: Var) -> Array | None:
    count = math.prod((origin.shape or ())[:-1])  # type: ignore[arg-type]
    return None if np.array_equal(rows.ravel(), np.arange(count)) else rows


def fuse_source(editor: Editor, op: Op) -> list[Op] | None:
    """dense(x[rows]) is a product that gathers its rows as it reads them."""
    if not isinstance(op, Linear) or op.source is not None or not is_static(shape := op.outputs[0].shape):
        return None
    if not (traced := _trace(editor, op.x)):
        return None
    origin, rows = traced
    width = (origin.shape or ())[-1] or 1
    source = _unless_in_order(rows.reshape(-1, op.depth // width), origin)
    return [replace(op, x=origin, source=source, shape=shape)]


def fuse_target(editor: Editor, op: Op) -> list[Op] | None:
    """dense(x)[order] + y is a product that stores each row in its place, adding y there."""
    for moved, y in operands(op) if op.kind == "add" else ():
        if not is_static(y.shape) or moved.shape != y.shape or not (traced := _trace(editor, moved, True)):
            continue
        origin, rows = traced
        dense = editor.fusable_producer_of(origin, Linear)
        if not dense or not dense.is_bare:
            continue
        if _unless_in_order(np.sort(rows), origin) is None:
            target = _unless_in_order(np.argsort(rows).astype(np.int32), origin)
            return [replace(dense, outputs=op.outputs, addend=y, target=target, shape=y.shape)]
    return None
