"""Runs a model's probes on milrun's plain ops, which need no packing and no compiled kernels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import milrun
from sonant_models.package import Arrays, Model
from sonant_models.store.entry import Entry

Cases = list[tuple[Arrays, Arrays]]  # what a package was given, and its answers in float32


class _Recorder:
    def __init__(self, entry: Entry) -> None:
        self._plain = milrun.load(entry.model, optimize=False)
        self.cases: Cases = []

    def predict(self, inputs: Mapping[str, NDArray[Any]], /) -> Arrays:
        outputs = self._plain.predict(inputs)
        self.cases.append((dict(inputs), outputs))
        return outputs


def run_probes(model: Model, entries: Mapping[str, Entry]) -> dict[str, Cases]:
    recorders = {name: _Recorder(entry) for name, entry in entries.items()}
    for probe in model.probes:
        probe(recorders.__getitem__)
    return {name: recorder.cases for name, recorder in recorders.items()}


def keep_probe(draft: Entry, cases: Cases) -> None:
    """Saves the first input, for later checks."""
    np.savez(draft.probe, allow_pickle=False, **cases[0][0])
