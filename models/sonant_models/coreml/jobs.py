"""What a worker does. A whole chain of packages runs here, so that what passes between them stays here."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant_models.child import report
from sonant_models.coreml import native
from sonant_models.coreml.devices import COMPUTE_UNITS, Entrant, Route
from sonant_models.errors import StoreError
from sonant_models.package import Arrays, Predictor
from sonant_models.signature import length_of
from sonant_models.stopwatch import timed
from sonant_models.store.entry import Entry
from sonant_models.store.workspace import workspace

_on_milrun: dict[Path, Predictor] = {}


def devices() -> list[str]:
    return native.devices()


def compile_package(root: Path, model: str, source: Entry, target: Entry, outdated: str) -> None:
    """It holds the model's lock, so nothing is removed under it. `outdated` is a pattern of folders."""
    with workspace(root, model) as scratch:
        if target.state() == "ready":
            return
        if source.state() != "ready":
            raise StoreError("found the package gone")
        (draft := Entry(scratch / "compiled")).folder.mkdir()
        if source.model.suffix == ".mlmodelc":
            shutil.copytree(source.model, draft.folder / "model.mlmodelc")
        else:
            native.compile_package(source.model, draft.folder / "model.mlmodelc")
        for folder in list(root.glob(outdated)):
            Entry(folder).remove(scratch)
        target.publish(draft)


def open_routes(routes: list[Route]) -> None:
    for route in routes:
        package = route.plan.package
        for entrant in route.entrants:
            with _busy_with(route, entrant):
                for each in [variant.package for variant in package.variants] if entrant.fixed else [package]:
                    native.open_model(route.compiled[each.name], COMPUTE_UNITS[entrant.device])
        if not route.entrants:
            _milrun(route)


def run_chain(routes: list[Route], chain: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    stages = {route.plan.package.name: _Routed(route) for route in routes}
    return chain(stages.__getitem__, *arguments)


def time_prediction(route: Route, inputs: Arrays) -> tuple[Arrays, float]:
    return timed(lambda: _Routed(route).predict(inputs))


@dataclass
class _Routed:
    route: Route

    def predict(self, inputs: Mapping[str, NDArray[Any]], /) -> Arrays:
        package, arrays = self.route.plan.package, dict(inputs)
        length = length_of(package, arrays)
        for entrant in self.route.entrants:
            if not entrant.fixed:
                return self._on(entrant, package.name, arrays)
            for variant in package.variants:
                if fitting := [most for most in variant.lengths if length <= most]:
                    padded = variant.pad(arrays, min(fitting))
                    return variant.crop(self._on(entrant, variant.package.name, padded), length)
        return _milrun(self.route).predict(arrays)

    def _on(self, entrant: Entrant, name: str, inputs: Arrays) -> Arrays:
        with _busy_with(self.route, entrant):
            outputs = native.predict(self.route.compiled[name], COMPUTE_UNITS[entrant.device], inputs)
            if not all(np.isfinite(np.vdot(array, array)) for array in outputs.values()):
                raise StoreError("gave numbers that are not finite")
        return outputs


@contextmanager
def _busy_with(route: Route, entrant: Entrant) -> Iterator[None]:
    """Tells the parent, which blames this entrant if the call ends before it hears otherwise."""
    report((route.plan.package.name, entrant))
    yield
    report(None)


def _milrun(route: Route) -> Predictor:
    if route.plan.folder not in _on_milrun:
        _on_milrun[route.plan.folder] = route.plan.open()
    return _on_milrun[route.plan.folder]
