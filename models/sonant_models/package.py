"""How a model is described: where its weights come from, and what each package takes and gives."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Literal, Protocol

from numpy.typing import NDArray

import milrun
from milrun import Products

Arrays = dict[str, NDArray[Any]]
Precision = Literal["float32", "float16", "palette8"]


class Predictor(Protocol):
    def predict(self, inputs: Mapping[str, NDArray[Any]], /) -> Arrays: ...


class MilrunPredictor(Predictor, Protocol):
    """A package that is loaded on milrun, in this process."""

    products: Products


Loader = Callable[[str], Predictor]


def predict_each(model: Predictor, cases: list[Arrays]) -> list[Arrays]:
    return model.predict_many(cases) if isinstance(model, milrun.Model) else list(map(model.predict, cases))


@dataclass(frozen=True)
class HubFile:
    repository: str
    revision: str
    path: str
    sha256: str | None = None

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name


@dataclass(frozen=True)
class Length:
    """A flexible size: `scale * n + offset`, for an n from 1 to `most` that all of its `unit` share."""

    unit: str
    most: int
    scale: int = 1
    offset: int = 0
    only: tuple[int, ...] = ()  # the values of n, where it may not take them all

    def at(self, n: int) -> int:
        return self.scale * n + self.offset

    def __str__(self) -> str:
        scale = f"{self.scale} * " if self.scale != 1 else ""
        return f"{scale}{self.unit}" + (f" + {self.offset}" if self.offset else "")


@dataclass(frozen=True)
class Tensor:
    """The shape and type of an input or output: floats or, if `ids` is set, integers below `ids`."""

    shape: tuple[int | Length, ...]
    ids: int | None = None

    @property
    def dtype(self) -> str:
        return "int32" if self.ids else "float32"

    def at(self, n: int) -> tuple[int, ...]:
        return tuple(size.at(n) if isinstance(size, Length) else size for size in self.shape)

    @property
    def largest(self) -> tuple[int, ...]:
        return tuple(size.at(size.most) if isinstance(size, Length) else size for size in self.shape)

    def __str__(self) -> str:
        return f"{self.dtype}[{', '.join(map(str, self.shape))}]"


@dataclass(frozen=True)
class Package:
    """One mlpackage. A function is named as `module:function` where only the builder should import it."""

    name: str
    network: str
    version: int  # raise it with every change to the network, so that stores rebuild the package
    inputs: Mapping[str, Tensor]
    outputs: Mapping[str, Tensor]
    tolerance_db: float  # the least signal-to-noise ratio against float32 that a device may show
    comparable: Callable[[Arrays], Arrays] = dict  # the outputs, in the form in which they are compared
    needs_float32: bool = False
    affects_durations: bool = False  # durations are rounded, so it stays float32 by default
    integers: tuple[Products, ...] = ()  # the products that milrun should try, narrowest first
    integer_tolerance_db: float = 50  # their least signal-to-noise ratio against float32
    too_hard_for_bytes: Callable[[Arrays], bool] | None = None  # such inputs get int16 instead
    float16_interface: bool = False  # in float16, its inputs and outputs are too
    is_large: bool = False  # float32 is too big to be its default, so it is built straight in float16
    recurrent: bool = False
    variants: tuple[Variant, ...] = ()  # shortest first
    assets: tuple[HubFile, ...] = ()  # small files that are kept with it
    tables: Mapping[str, str] = field(
        default_factory=dict
    )  # arrays to keep, and the functions that give them


@dataclass(frozen=True)
class Variant:
    """A fixed-shape form of a package, for devices that need one. It is named `{package}-{anything}`."""

    package: Package
    lengths: tuple[int, ...]  # the longest input that each of its shapes takes
    pad: Callable[[Arrays, int], Arrays]  # pads the package's inputs to one of `lengths`
    crop: Callable[[Arrays, int], Arrays]  # crops the outputs to the real length


@dataclass(frozen=True)
class Model:
    """Packages that are downloaded and built together, from one checkpoint."""

    name: str
    packages: tuple[Package, ...]
    weights: HubFile
    probes: tuple[Callable[[Loader], None], ...]  # each runs every package on a small, realistic input
    reader: str = "sonant_models.builder.weights:read_safetensors"
    extras: tuple[HubFile, ...] = ()  # files that a user may want too, fetched along with the weights
    kernels: tuple[str, ...] = ()  # milrun's families that it needs, the slowest to compile first
    family: str | None = None  # a name that stands for several models
    is_optional: bool = False  # until it is built, "all models" leaves it out
