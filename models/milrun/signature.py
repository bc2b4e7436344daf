"""What a model takes and gives, and the check of a caller's arrays against it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from milrun.dtypes import COMPUTED, Array
from milrun.errors import InputError
from milrun.graph import Shape


@dataclass(frozen=True)
class Feature:
    """One input or output. `shape` has None for a flexible size, which `ranges` or `choices` may limit."""

    name: str
    dtype: str
    shape: Shape | None
    ranges: tuple[tuple[int, int | None], ...] | None = None  # per axis, inclusive; None is no upper limit
    choices: tuple[tuple[int, ...], ...] = ()  # enumerated shapes
    default_shape: tuple[int, ...] | None = None
    default_value: float | None = None  # what fills an optional input that is left out

    def __str__(self) -> str:
        if self.choices:
            return f"{self.dtype} " + " or ".join(str(list(shape)) for shape in self.choices)
        if (bounds := self._bounds()) is None:
            return f"{self.dtype} of any shape"
        sizes = (str(low) if low == high else f"{low}..{high or ''}" for low, high in bounds)
        return f"{self.dtype} [{', '.join(sizes)}]"

    def _bounds(self) -> tuple[tuple[int, int | None], ...] | None:
        if self.ranges or self.shape is None:
            return self.ranges
        return tuple((size or 0, size) for size in self.shape)

    def fits(self, shape: tuple[int, ...]) -> bool:
        if self.choices:
            return shape in self.choices
        if (bounds := self._bounds()) is None:
            return True
        return len(shape) == len(bounds) and all(
            low <= size and (high is None or size <= high)
            for size, (low, high) in zip(shape, bounds, strict=True)
        )

    def accept(self, given: ArrayLike) -> Array:
        """`given` in the type that milrun computes in, copied only if its type differs."""
        try:
            array = np.asarray(given)
        except ValueError as error:
            raise InputError(f"Input '{self.name}' is not an array; expected {self}.") from error
        if self.shape == () and array.shape == (1,):  # Core ML has no rank 0
            array = array.reshape(())
        elif self.shape == (1,) and array.shape == ():
            array = array.reshape(1)
        if array.dtype.kind not in "biuf":
            raise InputError(f"Input '{self.name}' holds {array.dtype}, not real numbers; expected {self}.")
        if not self.fits(array.shape):
            raise InputError(f"Input '{self.name}' has shape {list(array.shape)}; expected {self}.")
        with np.errstate(all="ignore"):
            converted = array.astype(COMPUTED[self.dtype], copy=False)
        if converted is not array and converted.dtype.kind != "f" and not np.array_equal(converted, array):
            raise InputError(f"Input '{self.name}' has {array.dtype} values that {self.dtype} cannot hold.")
        return converted


def accept_inputs(features: Mapping[str, Feature], given: Mapping[str, ArrayLike]) -> list[Array]:
    """The caller's arrays, checked, in the order of `features`."""
    unknown = [name for name in given if name not in features]
    missing = [name for name, spec in features.items() if name not in given and spec.default_value is None]
    if unknown or missing:
        problems = [f"Unknown input '{name}'." for name in unknown]
        problems += [f"Missing input '{name}'." for name in missing]
        expected = "; ".join(f"{name}: {spec}" for name, spec in features.items())
        raise InputError(f"{' '.join(problems)} The model takes {expected}.")
    return [
        spec.accept(given[name] if name in given else np.full(spec.default_shape or (), spec.default_value))
        for name, spec in features.items()
    ]
