"""Rewrites that do the work on constants once, at load time."""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from milrun.dtypes import Array
from milrun.executor import Executor
from milrun.graph import Block, Op
from milrun.rewrites.editor import Editor, arg, has_constant_inputs, is_float, make, value
from milrun.rewrites.fused import Fused

SPARSE_SHARE = 1 / 16


def fold(editor: Editor, op: Op) -> list[Op] | None:
    """An op on constants is a constant."""
    if (
        op.blocks
        or op.function
        or isinstance(op, Fused)
        or op.kind.startswith("random")
        or not op.outputs
        or not has_constant_inputs(op)
    ):
        return None
    with np.errstate(all="ignore"):
        results = Executor(Block((), [op], op.outputs))()
    if not all(isinstance(result, np.ndarray) for result in results):
        return None
    for var, result in zip(op.outputs, results, strict=True):
        var.value, var.shape = result, result.shape
    return []


def sparse_matmul(editor: Editor, op: Op) -> list[Op] | None:
    """A constant matrix that is nearly all zeros, times y, is a weighted sum of a few of y's rows."""
    if (
        op.kind != "matmul"
        or not has_constant_inputs(op, "y")
        or value(op, "transpose_x")
        or value(op, "transpose_y")
    ):
        return None
    matrix, y = value(op, "x"), arg(op, "y")
    if not is_float(y) or matrix.ndim != 2 or y.shape is None or y.shape[:-1] != matrix.shape[1:]:
        return None
    most = np.count_nonzero(matrix, axis=1).max(initial=0)
    if most > SPARSE_SHARE * matrix.shape[1]:
        return None
    rows = np.argsort(matrix == 0, axis=1, kind="stable")[:, :most].copy()
    return [
        make("sum_rows", op.outputs, _sum_rows, y=y, rows=rows, weights=np.take_along_axis(matrix, rows, 1))
    ]


def _sum_rows(y: Array, rows: Array, weights: Array) -> Any:
    return np.einsum("rk,rkc->rc", weights, np.ascontiguousarray(y).take(rows, axis=0))


def split_by_views(editor: Editor, op: Op) -> list[Op] | None:
    """A split of known sizes is a tuple of slices."""
    if op.kind != "split" or not has_constant_inputs(op, "x") or (shape := arg(op, "x").shape) is None:
        return None
    axis, sizes = int(value(op, "axis")) % len(shape), value(op, "split_sizes")
    if sizes is None or shape[axis] != sizes.sum():
        return None
    bounds = pairwise(accumulate(sizes.tolist(), initial=0))
    parts = [(*[slice(None)] * axis, slice(*pair)) for pair in bounds]
    return [make("views", op.outputs, views, x=arg(op, "x"), parts=parts)]


def views(x: Array, parts: list[Any]) -> tuple[Array, ...]:
    return tuple(x[part] for part in parts)
