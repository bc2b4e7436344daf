"""What the child process does for the store: build a group's packages, or take in a user's."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import NDArray

import milrun
from sonant_models.child import report
from sonant_models.entry import Entry
from sonant_models.errors import InvalidModelInput
from sonant_models.hub import download, fetching_extras
from sonant_models.package import Arrays, Package, Precision
from sonant_models.signature import check_shapes, describe
from sonant_models.workspace import workspace


def build(root: Path, group: list[tuple[Package, Precision]], warm: bool) -> None:
    """Build those of the group that are missing or damaged. `warm` also compiles their kernels."""
    name = group[0][0].group
    with workspace(root, name) as scratch:
        entries = {package.name: Entry.built(root, package, precision) for package, precision in group}
        wanted = [item for item in group if entries[item[0].name].state(thorough=True) != "ready"]
        if not wanted:
            return
        report(("downloading", None))
        drafts = {package.name: Entry(scratch / package.name) for package, _ in wanted}
        with fetching_extras(group[0][0]):
            _write(wanted, drafts)
            _probe(group[0][0], entries | drafts, drafts, warm)
        for package, precision in wanted:
            entries[package.name].publish(drafts[package.name])
            for recipe in range(package.recipe):
                Entry(root / f"{package.name}.{precision}.{recipe}").remove(scratch)


def take_in(root: Path, package: Package, source: Path, others: dict[str, Entry], warm: bool) -> None:
    """Keep a copy of a user's package, if it has the signature and runs with the `others` of its group."""
    if source.suffix not in (".mlpackage", ".mlmodelc"):
        raise InvalidModelInput(f"{source.name} is neither an .mlpackage nor an .mlmodelc.")
    with workspace(root, package.group) as scratch:
        draft = Entry(scratch / package.name)
        try:
            model = milrun.load(source, optimize=False)
            _check_interface(package, model)
            shutil.copytree(source, draft.folder / f"model{source.suffix}")
            _copy_assets(package, draft)
            _probe(package, others | {package.name: draft}, {package.name: draft}, warm)
            _check_answer(package, model, draft.probe_inputs())
        except (milrun.MilrunError, InvalidModelInput) as error:
            raise InvalidModelInput(f"{source.name} cannot stand in for {package.name}. {error}") from error
        Entry.imported(root, package).publish(draft)


def _check_interface(package: Package, model: milrun.Model) -> None:
    fits = model.inputs.keys() == package.inputs.keys() and all(
        model.inputs[name].fits(tensor.smallest) and model.inputs[name].fits(tensor.largest)
        for name, tensor in package.inputs.items()
    )
    if not fits or model.outputs.keys() != package.outputs.keys():
        takes = "; ".join(f"{name}: {feature}" for name, feature in model.inputs.items())
        needs = "; ".join(
            f"{name}: {tensor}, up to {list(tensor.largest)}" for name, tensor in package.inputs.items()
        )
        raise milrun.ModelError(
            f"It takes {takes}, and gives {', '.join(model.outputs)}. "
            f"It must take {needs}, and give {describe(package.outputs)}."
        )


def _check_answer(package: Package, model: milrun.Model, inputs: Arrays) -> None:
    outputs = model.predict(inputs)
    check_shapes(
        {**package.inputs, **package.outputs}, {name: a.shape for name, a in (inputs | outputs).items()}
    )
    if not all(np.isfinite(array).all() for array in outputs.values()):
        raise milrun.ModelError("It gives numbers that are not finite.")


def _write(wanted: list[tuple[Package, Precision]], drafts: dict[str, Entry]) -> None:
    files = {file for package, _ in wanted for file in (package.weights, *package.assets)}
    paths = {file: download(file) for file in files}

    from sonant_models.builder.checkpoints import read_weights
    from sonant_models.builder.program import make_program
    from sonant_models.builder.writer import write_package

    weights = cache(read_weights)
    for done, (package, precision) in enumerate(wanted):
        report(("building", done / (len(wanted) + 1)))
        draft = drafts[package.name]
        program = make_program(package, weights(paths[package.weights]), precision)
        write_package(program, draft.model, f"{package.name}, from {package.weights.repository}")
        _copy_assets(package, draft)


def _copy_assets(package: Package, draft: Entry) -> None:
    for file in package.assets:
        shutil.copyfile(download(file), draft.folder / Path(file.path).name)


@dataclass
class _Probed:
    """A model that keeps its inputs for later checks."""

    package: Package
    entry: Entry
    keep: bool
    optimize: bool

    def predict(self, inputs: Mapping[str, NDArray[Any]], /) -> Arrays:
        if self.keep:
            np.savez(self.entry.probe, allow_pickle=False, **inputs)
        return self.package.on_milrun(self.entry.model, self.optimize).predict(inputs)


def _probe(package: Package, entries: dict[str, Entry], drafts: dict[str, Entry], warm: bool) -> None:
    probe: Callable[..., object] = resolve_name(package.probe)
    probe(lambda name: _Probed(package, entries[name], keep=name in drafts, optimize=warm))
