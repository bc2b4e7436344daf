"""Measures a package's accuracy and speed on this machine, for `sonant doctor`."""

from __future__ import annotations

from dataclasses import dataclass

import milrun
from sonant_models.agreement import agreement_db
from sonant_models.coreml.race import RaceResult, race_lengths
from sonant_models.model_store import ModelStore
from sonant_models.signature import flexible_length
from sonant_models.stopwatch import timed

_TIMED_RUNS = 3


@dataclass(frozen=True)
class Diagnosis:
    device: str
    reason: str
    choice: str
    ops: dict[str, int] | None
    agreement_db: float  # with milrun's plain ops
    tolerance_db: float
    milliseconds: float  # the best of a few runs on the package's probe

    @property
    def healthy(self) -> bool:
        return self.agreement_db >= self.tolerance_db


@dataclass(frozen=True)
class Timing:
    unit: str | None  # of the lengths, unless the package's shapes are fixed
    lengths: list[int]
    products: str  # the number type that milrun multiplies in
    results: dict[str, RaceResult]  # by device
    choice: str


def diagnose(store: ModelStore, name: str) -> Diagnosis:
    model, package, inputs = store.load(name), store.package(name), store.entry(name).probe_inputs()
    model.predict(inputs)
    store.settle()
    runs = [timed(lambda: model.predict(inputs)) for _ in range(_TIMED_RUNS)]
    expected = milrun.load(store.entry(name).model, optimize=False).predict(inputs)
    placement = store.devices()[name]
    on_integers = placement["device"] == "milrun" and store.on_milrun(name).products != "float32"
    return Diagnosis(
        **placement,
        agreement_db=agreement_db(package, expected, runs[-1][0]),
        tolerance_db=package.integer_tolerance_db if on_integers else store.tolerance_db(package),
        milliseconds=1000 * min(seconds for _, seconds in runs),
    )


def time_devices(store: ModelStore, name: str) -> Timing:
    """Races the package afresh. The result is kept, and used from then on."""
    results, package = store.race(name, afresh=True), store.package(name)
    length = flexible_length(package)
    return Timing(
        unit=length.unit if length else None,
        lengths=race_lengths(package),
        products=store.on_milrun(name).products,
        results=results,
        choice=store.devices()[name]["choice"],
    )
