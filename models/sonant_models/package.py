"""How a package is described: where its weights come from, what it takes and what it gives."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from numpy.typing import NDArray

import milrun

Arrays = dict[str, NDArray[Any]]
Precision = Literal["float32", "float16", "palette8"]


class Model(Protocol):
    def predict(self, inputs: Mapping[str, NDArray[Any]], /) -> Arrays: ...


Loader = Callable[[str], Model]


@dataclass(frozen=True)
class HubFile:
    repository: str
    revision: str
    path: str
    sha256: str | None = None


@dataclass(frozen=True)
class Length:
    """A flexible size: `scale * n + offset`, for an n from 1 to `most` that all of its `unit` share."""

    unit: str
    most: int
    scale: int = 1
    offset: int = 0

    def at(self, n: int) -> int:
        return self.scale * n + self.offset

    def __str__(self) -> str:
        scale = f"{self.scale} * " if self.scale != 1 else ""
        return f"{scale}{self.unit}" + (f" + {self.offset}" if self.offset else "")


@dataclass(frozen=True)
class Tensor:
    """Floats, or with `ids` set, whole numbers below it."""

    shape: tuple[int | Length, ...]
    ids: int | None = None

    @property
    def dtype(self) -> str:
        return "int32" if self.ids else "float32"

    @property
    def smallest(self) -> tuple[int, ...]:
        return tuple(size.at(1) if isinstance(size, Length) else size for size in self.shape)

    @property
    def largest(self) -> tuple[int, ...]:
        return tuple(size.at(size.most) if isinstance(size, Length) else size for size in self.shape)

    def __str__(self) -> str:
        return f"{self.dtype}[{', '.join(map(str, self.shape))}]"


@dataclass(frozen=True)
class Package:
    """Functions are named as `module:function`, so that only the process that builds imports them."""

    name: str
    group: str  # packages of a group are built together
    network: str
    recipe: int  # goes up with every change to the network, so that stores rebuild it
    probe: str  # runs the group on a small, realistic input
    weights: HubFile
    inputs: Mapping[str, Tensor]
    outputs: Mapping[str, Tensor]
    tolerance_db: float  # the least signal-to-noise ratio against milrun that a device may show
    needs_float32: bool = False
    fixed_point: bool = False  # its answers hold when milrun multiplies in 16 bits
    float16_interface: bool = False  # in float16, its inputs and outputs are too
    recurrent: bool = False
    assets: tuple[HubFile, ...] = ()
    extras: str | None = None  # a pattern of files to download along with the weights

    def on_milrun(self, path: Path, optimize: bool = True) -> milrun.Model:
        """A build of this package, or a stand-in for it, loaded with the options that suit it."""
        return milrun.load(path, optimize, fixed_point=self.fixed_point)
