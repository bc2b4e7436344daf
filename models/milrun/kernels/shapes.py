"""Shape checks for kernels' inputs. Any other failure of a kernel is milrun's own fault."""

import numpy as np

from milrun.errors import InputError


def broadcast(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise InputError(f"{' and '.join(str(list(shape)) for shape in shapes)} do not broadcast") from None


def require_fit(shape: tuple[int, ...], target: tuple[int, ...]) -> None:
    """Raise unless `shape` broadcasts to exactly `target`."""
    if shape != target and broadcast(shape, target) != target:
        raise InputError(f"{list(shape)} does not fit {list(target)}")
