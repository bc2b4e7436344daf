"""How a package does on this machine, for bug reports."""

from __future__ import annotations

import time
from dataclasses import dataclass

import milrun
from sonant_models.agreement import agreement_db
from sonant_models.model_store import ModelStore

_TIMED_RUNS = 3


@dataclass(frozen=True)
class Diagnosis:
    device: str
    reason: str
    agreement_db: float  # with milrun's plain ops
    tolerance_db: float
    milliseconds: float  # the best of a few runs on the package's probe

    @property
    def healthy(self) -> bool:
        return self.agreement_db >= self.tolerance_db


def diagnose(store: ModelStore, name: str) -> Diagnosis:
    model, entry = store.load(name), store.stored(name)
    inputs = entry.probe_inputs()
    given = model.predict(inputs)
    seconds = []
    for _ in range(_TIMED_RUNS):
        start = time.perf_counter()
        model.predict(inputs)
        seconds.append(time.perf_counter() - start)
    return Diagnosis(
        **store.devices()[name],
        agreement_db=agreement_db(
            store.package(name), milrun.load(entry.model, optimize=False).predict(inputs), given
        ),
        tolerance_db=store.package(name).tolerance_db,
        milliseconds=1000 * min(seconds),
    )
