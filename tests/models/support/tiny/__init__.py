"""A third model, small enough to build in every test: y = tanh(x Wᵀ + b), over any number of rows."""

from dataclasses import replace

from sonant_models import ModelStore
from tiny.packages import CHECKPOINT, MODEL, PACKAGE, WEIGHT, X, Y

__all__ = ["CHECKPOINT", "MODEL", "PACKAGE", "WEIGHT", "X", "Y", "open_store"]


def open_store(home, backend="numpy", precision=None, *, model=MODEL, data_dir=None, **changes):
    """`changes` are to the package."""
    changed = replace(model, packages=(replace(PACKAGE, **changes),)) if changes else model
    return ModelStore(home, backend, precision, data_dir=data_dir or f"{home}-data", models=[changed])
