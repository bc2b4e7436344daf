"""Checks against a package's signature, including what a package cannot declare: sizes that go together."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant_models.errors import InvalidModelInput
from sonant_models.package import Arrays, Length, Package, Tensor


def describe(tensors: Mapping[str, Tensor]) -> str:
    return "; ".join(f"{name}: {tensor}" for name, tensor in tensors.items())


def _flexible_axes(package: Package) -> list[tuple[str, int, Length]]:
    return [
        (name, axis, size)
        for name, tensor in package.inputs.items()
        for axis, size in enumerate(tensor.shape)
        if isinstance(size, Length)
    ]


def flexible_length(package: Package) -> Length | None:
    return next((size for _, _, size in _flexible_axes(package)), None)


def length_of(package: Package, inputs: Arrays) -> int:
    """Return the inputs' length in tokens or frames, or 1 if the package has fixed shapes."""
    axes = _flexible_axes(package)
    return next(((inputs[name].shape[axis] - size.offset) // size.scale for name, axis, size in axes), 1)


def resized_inputs(package: Package, inputs: Arrays, length: int) -> Arrays:
    """The inputs cut or repeated to that length."""
    arrays = dict(inputs)
    for name, axis, size in _flexible_axes(package):
        arrays[name] = arrays[name].take(np.arange(size.at(length)), axis, mode="wrap")
    return arrays


def check_shapes(tensors: Mapping[str, Tensor], shapes: Mapping[str, tuple[int, ...]]) -> None:
    if shapes.keys() != tensors.keys():
        name = min(shapes.keys() ^ tensors.keys())
        problem = "missing" if name in tensors else "unknown"
        raise InvalidModelInput(f"The array {name[:80]!r} is {problem}. Expected {describe(tensors)}.")
    lengths: dict[str, int] = {}
    for name, tensor in tensors.items():
        shape = shapes[name]
        for size, given in zip(tensor.shape, shape, strict=False):
            if isinstance(size, Length):
                n = lengths.setdefault(size.unit, max(1, (given - size.offset) // size.scale))
                if n > size.most:
                    raise InvalidModelInput(
                        f"The array {name!r} has {n} {size.unit}; the most is {size.most}."
                    )
        expected = tuple(s.at(lengths.get(s.unit, 1)) if isinstance(s, Length) else s for s in tensor.shape)
        if shape != expected:
            known = "".join(f", with {unit} = {n}" for unit, n in lengths.items())
            raise InvalidModelInput(f"The array {name!r} has shape {list(shape)}; expected {tensor}{known}.")


def accept(package: Package, inputs: Mapping[str, NDArray[Any]]) -> Arrays:
    """Validate untrusted arrays and convert their types. Core ML itself checks neither ids nor values."""
    check_shapes(package.inputs, {name: array.shape for name, array in inputs.items()})
    accepted = {}
    for name, tensor in package.inputs.items():
        array = inputs[name]
        if array.dtype.kind not in ("iu" if tensor.ids else "iuf"):
            raise InvalidModelInput(f"The array {name!r} holds {array.dtype}; expected {tensor}.")
        if tensor.ids and not 0 <= array.min() <= array.max() < tensor.ids:
            raise InvalidModelInput(f"The array {name!r} must hold ids from 0 to {tensor.ids - 1}.")
        with np.errstate(over="ignore"):
            accepted[name] = array.astype(tensor.dtype, copy=False)
        if not np.isfinite(accepted[name]).all():
            raise InvalidModelInput(
                f"The array {name!r} holds numbers that are not finite in {tensor.dtype}."
            )
    return accepted
