"""The model store: a name in, something with `predict` out. Packages are built on first use."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, cast, get_args

import platformdirs

from sonant_models.catalog import PACKAGES
from sonant_models.child import ChildFailed, Listener, call_once
from sonant_models.coreml.devices import MILRUN, OLDEST_MACOS, Placement, macos_major
from sonant_models.coreml.model import CoreMLModel
from sonant_models.coreml.worker import Worker
from sonant_models.entry import Entry, State
from sonant_models.errors import InvalidModelInput, StoreError, UnknownModel
from sonant_models.package import HubFile, Model, Package, Precision
from sonant_models.progress import Preparation, Preparations
from sonant_models.workspace import workspace

log = logging.getLogger("sonant_models")


@dataclass(frozen=True)
class Status:
    name: str
    state: State
    precision: str  # or "imported"
    bytes: int | None
    device: str | None  # once it is loaded
    reason: str | None
    inputs: dict[str, str]
    outputs: dict[str, str]


class ModelStore:
    """Safe from many threads, and beside other processes that use the same folder.

    `backend` is auto, coreml or numpy (that is, milrun). `precision` is the back end's own unless given.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        backend: str = "auto",
        precision: str | None = None,
        *,
        packages: Sequence[Package] = PACKAGES,
    ) -> None:
        folder = home or os.environ.get("SONANT_HOME") or platformdirs.user_cache_path("sonant")
        self.home = Path(folder).expanduser().absolute()
        self.backend, self._backend_reason = _choose_backend(backend)
        self.precision = _choose_precision(precision, self.backend)
        self.packages = {package.name: package for package in packages}
        self._root = self.home / "models"
        self._worker = Worker()
        self._preparations = Preparations()
        self._ready: set[str] = set()
        self._models: dict[str, Model] = {}
        self._loading = {package.name: threading.Lock() for package in packages}
        self._building = {package.group: threading.Lock() for package in packages}

    def load(self, name: str) -> Model:
        if name not in self._models:
            package = self.package(name)
            with self._loading[name]:
                if name not in self._models:
                    self._models[name] = self._open(package, self.prepare(name))
                    if self.backend == "coreml":
                        log.info("%s runs on %s: %s", name, *self.devices()[name].values())
        return self._models[name]

    def package(self, name: str) -> Package:
        if name not in self.packages:
            raise UnknownModel(f"There is no model {name[:80]!r}. The models are {', '.join(self.packages)}.")
        return self.packages[name]

    def entry(self, name: str) -> Entry:
        """Where the package is, or will be. A user's own comes before a built one."""
        package = self.package(name)
        imported = Entry.imported(self._root, package)
        return (
            imported
            if imported.folder.exists()
            else Entry.built(self._root, package, self._precision(package))
        )

    def is_ready(self, model: str) -> bool:
        """Whether the model can be used without a download or a build."""
        if model not in self._ready and all(self.entry(n).state() == "ready" for n in self._members(model)):
            self._ready.add(model)
        return model in self._ready

    def preparing(self) -> list[Preparation]:
        """The downloads and builds under way. It never waits."""
        return self._preparations.current()

    def prepare(self, model: str, thorough: bool = False) -> Entry:
        """Download and build what the model lacks."""
        return [self.stored(name, thorough) for name in self._members(model)][0]  # noqa: RUF015

    def _members(self, model: str) -> list[str]:
        return [p.name for p in self.packages.values() if p.group == model] or [self.package(model).name]

    def stored(self, name: str, thorough: bool = False) -> Entry:
        """The package on disk, built first if it is missing or damaged."""
        entry, group = self.entry(name), self.packages[name].group
        if entry.state(thorough) != "ready":
            if entry.is_imported:
                raise StoreError(
                    f"The imported {name} is damaged. Import it again, or run `sonant models remove {name}`."
                )
            with self._building[group]:
                if entry.state(thorough) != "ready":
                    members = [(p, self._precision(p)) for p in self.packages.values() if p.group == group]
                    with self._preparations.following(group) as listener:
                        self._in_child(group, "build", members, listener=listener)
        return entry

    def asset(self, name: str, file: HubFile) -> Path:
        """A file that is kept with a package, such as its tokenizer."""
        return self.prepare(name).folder / Path(file.path).name

    def take_in(self, name: str, source: Path) -> None:
        """Copy in a user's mlpackage or mlmodelc, which from then on is used instead of the built one."""
        package = self.package(name)
        others = [p.name for p in self.packages.values() if p.group == package.group and p is not package]
        self._in_child(name, "take_in", package, source.absolute(), {n: self.prepare(n) for n in others})
        self._models.pop(name, None)

    def remove(self, name: str) -> None:
        """Delete every copy of the package: built, imported and compiled."""
        with workspace(self._root, self.package(name).group) as scratch:
            for folder in list(self._root.glob(f"{name}.*")):
                Entry(folder).remove(scratch)
        self._models.pop(name, None)
        self._ready.clear()

    def forget_checks(self, name: str) -> None:
        """Have the next load check Core ML's devices again."""
        for folder in self._root.glob(f"{self.package(name).name}.compiled.*"):
            Entry(folder).verdict.unlink(missing_ok=True)
        self._models.pop(name, None)

    def devices(self) -> dict[str, dict[str, str]]:
        """What each loaded package runs on, and why. It never waits."""
        default = Placement(MILRUN, self._backend_reason)
        return {
            name: asdict(model.placement if isinstance(model, CoreMLModel) else default)
            for name, model in self._models.copy().items()
        }

    def status(self, thorough: bool = False) -> list[Status]:
        """Builds and loads nothing. `thorough` reads every byte."""
        return [self._status(package, thorough) for package in self.packages.values()]

    def _status(self, package: Package, thorough: bool) -> Status:
        entry, placement = self.entry(package.name), self.devices().get(package.name, {})
        state = entry.state(thorough)
        return Status(
            name=package.name,
            state=state,
            precision="imported" if entry.is_imported else self._precision(package),
            bytes=entry.size_bytes if state == "ready" else None,
            device=placement.get("device"),
            reason=placement.get("reason"),
            inputs={name: str(tensor) for name, tensor in package.inputs.items()},
            outputs={name: str(tensor) for name, tensor in package.outputs.items()},
        )

    def _precision(self, package: Package) -> Precision:
        return "float32" if package.needs_float32 else self.precision

    def _open(self, package: Package, entry: Entry) -> Model:
        if self.backend == "coreml":
            return CoreMLModel(package, self._precision(package), entry, self._worker)
        return package.on_milrun(entry.model)

    def _in_child(self, subject: str, job: str, *arguments: Any, listener: Listener | None = None) -> None:
        try:
            call_once(
                f"sonant_models.builder.jobs:{job}",
                self._root,
                *arguments,
                self.backend == "numpy",
                listener=listener,
            )
        except ChildFailed as error:
            cure = "Free 3 GB of memory, and try again" if error.out_of_memory else "Please report this"
            raise StoreError(f"The process that prepares {subject} {error}. {cure}.") from error


def _choose_backend(wanted: str) -> tuple[str, str]:
    """The back end, and why it is not Core ML."""
    lack = f"Core ML needs macOS {OLDEST_MACOS} or later"
    if wanted in ("numpy", "milrun"):
        return "numpy", "the numpy back end was asked for"
    if wanted not in ("auto", "coreml"):
        raise InvalidModelInput(f"The back end must be auto, coreml or numpy, not {wanted!r}.")
    if macos_major() >= OLDEST_MACOS:
        return "coreml", ""
    if wanted == "coreml":
        raise StoreError(f"{lack}. Use --backend auto.")
    return "numpy", lack


def _choose_precision(wanted: str | None, backend: str) -> Precision:
    if wanted and wanted not in get_args(Precision):
        raise InvalidModelInput(
            f"The precision must be one of {', '.join(get_args(Precision))}, not {wanted!r}."
        )
    return cast(Precision, wanted or ("float16" if backend == "coreml" else "float32"))
