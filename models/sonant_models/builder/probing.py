"""Runs a model's first probe on packages that are not yet published."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import milrun
from sonant_models.package import Arrays, Model
from sonant_models.store.entry import Entry


@dataclass
class _Probed:
    entry: Entry
    keep: bool

    def predict(self, inputs: Mapping[str, NDArray[Any]], /) -> Arrays:
        if self.keep:
            np.savez(self.entry.probe, allow_pickle=False, **inputs)
        return milrun.load(self.entry.model, optimize=False).predict(inputs)


def keep_probes(model: Model, entries: Mapping[str, Entry], names: Collection[str]) -> None:
    """Saves what each of the named packages is given, for later checks."""
    model.probes[0](lambda name: _Probed(entries[name], keep=name in names))
