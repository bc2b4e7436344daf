"""The functions that a worker runs.

A whole chain of packages runs here, so its intermediate tensors are never copied between processes.
"""

from __future__ import annotations

import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant_models.child import report
from sonant_models.coreml import native
from sonant_models.coreml.devices import DeviceOption, Route
from sonant_models.errors import StoreError
from sonant_models.package import Arrays, Predictor
from sonant_models.signature import length_of
from sonant_models.stopwatch import timed
from sonant_models.store.entry import Entry
from sonant_models.store.workspace import workspace

_on_milrun: dict[Path, Predictor] = {}


def devices() -> set[str]:
    return native.devices()


def compile_package(root: Path, model: str, source: Entry, target: Entry, outdated: str) -> None:
    """Compile `source` into `target`, and remove the folders that match the glob `outdated`.

    The model's lock is held, so nothing removes the source meanwhile.
    """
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
        for option in route.device_options:
            with _running_on(route, option):
                for each in [variant.package for variant in package.variants] if option.fixed else [package]:
                    native.open_model(route.compiled[each.name], option)
        if not route.device_options:
            _milrun(route)


def planned_ops(route: Route) -> dict[str, int]:
    """Count the ops that the route's one option gives each device, over all its variants."""
    [option] = route.device_options
    counts = sum((native.planned_ops(path, option) for path in route.compiled.values()), Counter[str]())
    return dict(counts.most_common())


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
        for option in self.route.device_options:
            if not option.fixed:
                return self._on(option, package.name, arrays)
            for variant in package.variants:
                if fitting := [most for most in variant.lengths if length <= most]:
                    padded = variant.pad(arrays, min(fitting))
                    return variant.crop(self._on(option, variant.package.name, padded), length)
        return _milrun(self.route).predict(arrays)

    def _on(self, option: DeviceOption, name: str, inputs: Arrays) -> Arrays:
        with _running_on(self.route, option):
            outputs = native.predict(self.route.compiled[name], option, inputs)
            if not all(np.isfinite(np.vdot(array, array)) for array in outputs.values()):
                raise StoreError("gave numbers that are not finite")
        return outputs


@contextmanager
def _running_on(route: Route, option: DeviceOption) -> Iterator[None]:
    """Tell the parent which device is in use, so that it knows which to blame for a crash or a timeout."""
    report((route.plan.package.name, option))
    yield
    report(None)


def _milrun(route: Route) -> Predictor:
    if route.plan.folder not in _on_milrun:
        _on_milrun[route.plan.folder] = route.plan.open()
    return _on_milrun[route.plan.folder]
