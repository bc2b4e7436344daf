"""Checks of what kernels are given. Only what these refuse is the caller's fault."""

import numpy as np

from milrun.errors import InputError


def broadcast(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise InputError(f"{' and '.join(str(list(shape)) for shape in shapes)} do not broadcast") from None


def require_fit(shape: tuple[int, ...], target: tuple[int, ...]) -> None:
    """`shape` must spread over `target`, and not enlarge it."""
    if shape != target and broadcast(shape, target) != target:
        raise InputError(f"{list(shape)} does not fit {list(target)}")
