"""A package on Core ML, on the best device that gives milrun's answer."""

from __future__ import annotations

import json
import logging
import platform
import shutil
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import milrun
from sonant_models.agreement import agreement_db, check_inputs
from sonant_models.coreml.devices import MILRUN, Placement, candidates, macos_version
from sonant_models.coreml.worker import Worker
from sonant_models.errors import StoreError
from sonant_models.package import Arrays, Package, Precision
from sonant_models.signature import accept
from sonant_models.store.entry import Entry
from sonant_models.store.workspace import workspace

FAILURES_TO_STEP_DOWN = 2  # in a row

log = logging.getLogger("sonant_models")


class CoreMLModel:
    def __init__(
        self, package: Package, precision: Precision, entry: Entry, worker: Worker, root: Path, model: str
    ) -> None:
        self._package, self._entry, self._worker = package, entry, worker
        self._devices = candidates(package, precision)
        self._root, self._model = root, model
        # The Neural Engine's cache goes by path, so the path changes only with the model or the system.
        system = f"{macos_version()}-{platform.release()}-{platform.machine()}"
        self._compiled = Entry(self._root / f"{package.name}.compiled.{precision}.{entry.digest}.{system}")
        self._compiled_siblings = f"{package.name}.compiled.{precision}.*"
        self._failures = 0
        self._lock = threading.Lock()
        self.placement = self._saved_placement() or self._place()

    def predict(self, inputs: Mapping[str, NDArray[Any]], /) -> Arrays:
        arrays, placement = accept(self._package, inputs), self.placement
        if placement.device == MILRUN:
            return self._on_milrun.predict(arrays)
        try:
            outputs = self._worker.predict(self._compiled.model, placement.device, arrays)
        except StoreError as error:
            self._note_failure(placement, str(error))
            raise StoreError(
                f"Core ML {error} while running {self._package.name} on the {placement.device}. Try again; "
                "if it goes on, use --backend numpy and report what `sonant doctor` prints."
            ) from error
        if all(np.isfinite(array).all() for array in outputs.values()):
            self._failures = 0
            return outputs
        self._note_failure(placement, "gave numbers that are not finite")
        return self._on_milrun.predict(arrays)

    @cached_property
    def _on_milrun(self) -> milrun.Model:
        return milrun.load(self._entry.model)

    def _note_failure(self, placement: Placement, problem: str) -> None:
        """Steps down until the process ends: the cause may be this input, or a machine under strain."""
        log.warning("%s: Core ML on the %s %s", self._package.name, placement.device, problem)
        with self._lock:
            self._failures += 1
            if self._failures >= FAILURES_TO_STEP_DOWN and placement is self.placement:
                lower = self._devices[self._devices.index(placement.device) + 1 :]
                self.placement, self._failures = self._check(lower, [f"{placement.device} {problem}"]), 0
                log.warning("%s now runs on %s: %s", self._package.name, *asdict(self.placement).values())

    def _saved_placement(self) -> Placement | None:
        if self._compiled.state() == "ready":
            with suppress(FileNotFoundError, ValueError):
                return Placement(**json.loads(self._compiled.verdict.read_text()))
        return None

    def _place(self) -> Placement:
        with workspace(self._root, self._model) as scratch:
            if self._compiled.state() != "ready":
                draft = Entry(scratch / "compiled")
                draft.folder.mkdir()
                try:
                    self._compile(draft)
                except StoreError as error:
                    return Placement(MILRUN, f"Core ML's compiler {error}")
                for stale in list(self._root.glob(self._compiled_siblings)):
                    Entry(stale).remove(scratch)
                self._compiled.publish(draft)
            placement = self._saved_placement() or self._check(self._devices, [])
            self._compiled.verdict.write_text(json.dumps(asdict(placement)))
            return placement

    def _compile(self, draft: Entry) -> None:
        source, destination = self._entry.model, draft.folder / "model.mlmodelc"
        if source.suffix == ".mlmodelc":
            shutil.copytree(source, destination)
        else:
            self._worker.compile(source, destination)

    def _check(self, devices: list[str], findings: list[str]) -> Placement:
        """The first of `devices` that agrees with milrun's plain ops, in float32, on the package's probe."""
        plain, needed = milrun.load(self._entry.model, optimize=False), self._package.tolerance_db
        cases = [(x, plain.predict(x)) for x in check_inputs(self._package, self._entry.probe_inputs())]
        for device in devices:
            try:
                found = min(
                    agreement_db(self._package, y, self._worker.predict(self._compiled.model, device, x))
                    for x, y in cases
                )
            except StoreError as error:
                findings.append(f"{device} {error}")
                continue
            verb = "agrees" if found >= needed else "disagrees"
            findings.append(f"{device} {verb} with milrun ({found:.0f} dB; {needed:g} needed)")
            if found >= needed:
                return Placement(device, "; ".join(findings))
            self._worker.stop()
        return Placement(MILRUN, "; ".join(findings))
