"""Checks a user's package, and keeps a copy of it."""

from __future__ import annotations

import shutil
import stat
from pathlib import Path
from typing import get_args

import numpy as np

import milrun
from sonant_models.builder.jobs import copy_assets
from sonant_models.builder.probing import keep_probe, run_probes
from sonant_models.errors import InvalidModelInput
from sonant_models.package import Arrays, Model, Package, Precision
from sonant_models.signature import check_shapes, describe
from sonant_models.store.entry import IMPORTED, Entry
from sonant_models.store.hashes import file_sha256
from sonant_models.store.layout import Layout
from sonant_models.store.workspace import workspace


def import_package(
    layout: Layout, model: Model, package: Package, source: Path, others: dict[str, Entry], replace: bool
) -> None:
    """Import `source`, if it has the package's signature and runs with its model's `others`."""
    if source.suffix not in (".mlpackage", ".mlmodelc"):
        raise InvalidModelInput(f"{source.name} is neither an .mlpackage nor an .mlmodelc.")
    target = Entry(layout.data / f"{package.name}{IMPORTED}")
    with workspace(layout.data, model.name, "SONANT_DATA_DIR") as scratch:
        draft = Entry(scratch / package.name)
        try:
            _check_interface(package, milrun.load(source, optimize=False))
            _copy_writable(source, draft.folder / f"model{source.suffix}")
            copy_assets(package, draft, [target, *(layout.built(package, p) for p in get_args(Precision))])
            cases = run_probes(model, others | {package.name: draft})[package.name]
            for inputs, outputs in cases:
                _check_answer(package, inputs, outputs)
            keep_probe(draft, cases)
        except (milrun.MilrunError, InvalidModelInput) as error:
            raise InvalidModelInput(f"{source.name} cannot stand in for {package.name}. {error}") from error
        earlier = None if replace else layout.imported(package)
        if earlier and earlier.state() == "ready" and _hashes(earlier.model) != _hashes(draft.model):
            raise InvalidModelInput(
                f"Another package is already imported as {package.name}. To delete it and use this one, add "
                f"--replace. `sonant models export {package.name}` saves a copy of it first."
            )
        target.publish(draft)
    if (found := layout.imported(package)) and not found.folder.samefile(target.folder):
        with workspace(layout.cache, model.name) as scratch:
            found.remove(scratch)


def _hashes(folder: Path) -> set[str]:
    return {file_sha256(path) for path in folder.rglob("*") if path.is_file()}


def _copy_writable(source: Path, target: Path) -> None:
    """A copy keeps its source's permissions, and a read-only one could never be removed or replaced."""
    shutil.copytree(source, target)
    for path in [target, *target.rglob("*")]:
        path.chmod(path.stat().st_mode | stat.S_IWUSR)


def _check_interface(package: Package, plain: milrun.Model) -> None:
    fits = plain.inputs.keys() == package.inputs.keys() and all(
        plain.inputs[name].fits(tensor.at(1)) and plain.inputs[name].fits(tensor.largest)
        for name, tensor in package.inputs.items()
    )
    if not fits or plain.outputs.keys() != package.outputs.keys():
        takes = "; ".join(f"{name}: {feature}" for name, feature in plain.inputs.items())
        needs = "; ".join(
            f"{name}: {tensor}, up to {list(tensor.largest)}" for name, tensor in package.inputs.items()
        )
        raise InvalidModelInput(
            f"It takes {takes}, and gives {', '.join(plain.outputs)}. "
            f"It must take {needs}, and give {describe(package.outputs)}."
        )


def _check_answer(package: Package, inputs: Arrays, outputs: Arrays) -> None:
    shapes = {name: array.shape for name, array in (inputs | outputs).items()}
    check_shapes({**package.inputs, **package.outputs}, shapes)
    if not all(np.isfinite(array).all() for array in outputs.values()):
        raise InvalidModelInput("It gives numbers that are not finite.")
