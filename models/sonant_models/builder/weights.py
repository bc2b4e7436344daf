"""Trained weights, addressed by the path of the layer that owns them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from coremltools.converters.mil import Builder as mb
from numpy.typing import NDArray

Var: TypeAlias = Any  # coremltools has no annotations


@dataclass(frozen=True)
class Weights:
    """`weights / "layer"` is a layer's weights; `weights["bias"]` is one of them, as a constant."""

    read: Callable[[str], NDArray[Any]]
    names: frozenset[str]
    prefix: str = ""
    constants: dict[str, Var] = field(default_factory=dict)

    def __truediv__(self, layer: str) -> Weights:
        return replace(self, prefix=f"{self.prefix}{layer}.")

    def array(self, name: str) -> NDArray[Any]:
        return self.read(self.prefix + name)

    def __contains__(self, name: str) -> bool:
        return self.prefix + name in self.names

    def __getitem__(self, name: str) -> Var:
        """The same constant each time, so that a shared layer is stored once."""
        path = self.prefix + name
        if path not in self.constants:
            self.constants[path] = mb.const(val=self.read(path), name=path.replace(".", "_"))
        return self.constants[path]

    def get(self, name: str) -> Var | None:
        return self[name] if name in self else None  # noqa: SIM401


def read_safetensors(path: Path) -> Weights:
    from safetensors import safe_open

    file = safe_open(path, "numpy")
    return Weights(file.get_tensor, frozenset(file.keys()))  # type: ignore[no-untyped-call]
