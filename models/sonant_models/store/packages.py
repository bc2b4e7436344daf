"""Finds packages by name, and downloads, builds, imports and removes them."""

from __future__ import annotations

import logging
import shutil
import tempfile
import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant_models.child import call_once
from sonant_models.errors import InvalidModelInput, StoreError, UnknownModel
from sonant_models.package import HubFile, Model, Package, Precision
from sonant_models.store.entry import IMPORTED, Entry, State
from sonant_models.store.hashes import Hashes
from sonant_models.store.layout import Layout
from sonant_models.store.migration import move_imports_out_of_the_cache
from sonant_models.store.plans import PACKED, Plan, discard_damaged
from sonant_models.store.preparation import MissingWork, explaining_child_failures, prepare
from sonant_models.store.progress import Preparation, Preparations
from sonant_models.store.workspace import workspace

_EXTRA_TIMEOUT_SECONDS = 20
_QUICK_READ_BYTES = 8_000_000
_FLOAT32_ROUNDING_DB = 85  # any step in float16 gives under 75
_UNCHECKED = (
    "%s runs in float32, which is slower: the store is read-only, and its integers were not checked by this "
    "release on such a processor. Run `sonant models build %s` here once, while the store is writable."
)

log = logging.getLogger("sonant_models")


class PackageStore:
    """The packages on disk. Several threads and processes may use the same folders at once."""

    def __init__(
        self, layout: Layout, models: Sequence[Model], asked: Precision | None, default: Precision
    ) -> None:
        self.layout = layout
        self.precision = asked or default
        self._asked = asked
        self._timing_precisions: dict[str, Precision] = {}
        self.models = {model.name: model for model in models}
        self.packages = {package.name: package for model in models for package in model.packages}
        self._owners = {package.name: model for model in models for package in model.packages}
        self._building = {model.name: threading.Lock() for model in models}
        self._preparations = Preparations()
        self._ready: set[str] = set()
        self._imports_in_use: dict[str, str | None] = {}  # each one's digest, or None for the built package
        for model in models:
            move_imports_out_of_the_cache(layout, model)

    def package(self, name: str) -> Package:
        if name not in self.packages:
            raise self._unknown(name)
        return self.packages[name]

    def model(self, name: str) -> Model:
        """Find a model by its own name, or by the name of one of its packages."""
        return self.models.get(name) or self._owners[self.package(name).name]

    def select(self, names: Iterable[str] | None = None) -> list[str]:
        """The packages that `names` stand for: their own, their model's or their family's.

        With no names, it is all packages but those of an optional model that was never built.
        """
        aliases = {name: {name, model.name, model.family} for name, model in self._owners.items()}
        wanted = set(names or ())
        if unknown := wanted.difference(*aliases.values()):
            raise self._unknown(min(unknown))
        if not wanted:
            wanted = {
                model.name
                for name, model in self._owners.items()
                if not model.is_optional or self.entry(name).folder.exists()
            }
        return [name for name in aliases if aliases[name] & wanted]

    def precision_of(self, package: Package) -> Precision:
        if package.is_large and not self._asked:
            return "float16"
        if package.needs_float32 or self.precision == "float32":
            return "float32"
        if self._asked or not package.affects_durations:
            return self.precision
        if package.name not in self._timing_precisions:
            chosen = self.precision if self._cannot_build_float32(package) else "float32"
            self._timing_precisions.setdefault(package.name, chosen)
        return self._timing_precisions[package.name]

    def tolerance_db(self, package: Package) -> float:
        """The least signal-to-noise ratio against float32 that a device may show."""
        is_exact = package.affects_durations and self.precision_of(package) == "float32"
        return _FLOAT32_ROUNDING_DB if is_exact else package.tolerance_db

    def entry(self, name: str) -> Entry:
        """Where the package is, or will be. A user's own comes before a built one."""
        package = self.package(name)
        built = self.layout.built(package, self.precision_of(package))
        if name in self._imports_in_use and self._imports_in_use[name] is None:
            return built
        return self.layout.imported(package) or built

    def plan(self, name: str) -> Plan:
        package = self.package(name)
        integers = () if self._asked == "float32" else package.integers
        return self.layout.plan(package, self.entry(name), integers)

    def checked_plan(self, name: str) -> Plan:
        """Return the package's plan, after checking integer accuracy if this processor has not done so."""
        model = self.model(name)
        self._prepare_unless_ready(self.entry(name), name)
        plan = self.plan(name)
        if not plan.available() or plan.is_checked():
            return plan
        if self.layout.is_read_only:
            log.warning(_UNCHECKED, name, model.name)
            return plan
        with self._building[model.name]:
            if not plan.is_checked() and not (work := self._missing_work(model)).build:
                self._run_preparation(model, replace(work, plan=True))
        return plan

    def edition(self, name: str) -> str:
        """Return the package's part of its model's identity: an import's digest, or its version if above 1.

        This pins it: if another process then imports or removes the package, `check_edition` fails.
        """
        if name not in self._imports_in_use:
            self._imports_in_use.setdefault(name, self._digest_if_imported(name))
        version = self.packages[name].version
        return self._imports_in_use[name] or (f"{name}.{version}" if version > 1 else "")

    def check_edition(self, name: str) -> None:
        self.edition(name)
        if self._imports_in_use[name] != self._digest_if_imported(name):
            raise StoreError(f"The imported {name} was replaced or removed while in use. Start Sonant again.")

    def is_ready(self, model: str) -> bool:
        """Whether `prepare` has nothing to do. It is quick: checking large files counts as work."""
        found = self.model(model)
        if found.name not in self._ready:
            unread_bytes = sum(self.entry(package.name).unread_bytes for package in found.packages)
            if unread_bytes < _QUICK_READ_BYTES and not self._missing_work(found):
                self._ready.add(found.name)
        return found.name in self._ready

    def preparing(self) -> list[Preparation]:
        """The downloads and builds under way. It never waits."""
        return self._preparations.current()

    def prepare(self, model: str) -> None:
        """Download and build what the model lacks."""
        found = self.model(model)
        if not self.is_ready(model):
            with self._building[found.name]:
                if work := self._missing_work(found):
                    self._run_preparation(found, work)
                self._ready.add(found.name)

    def stored(self, name: str) -> Entry:
        """The package on disk, built first if it is missing or damaged. Nothing is made for running it."""
        if self.entry(name).state() != "ready":
            model = self.model(name)
            with self._building[model.name]:
                self._ready.discard(model.name)
                if self._missing_work(model).build:
                    self._run_preparation(model, MissingWork(build=True, plan=False, tables=[]))
        return self.entry(name)

    def asset(self, name: str, file: HubFile) -> Path:
        """A downloaded file that is kept with a package, such as its tokenizer."""
        self._prepare_unless_ready(self.entry(name), name)
        return self.entry(name).folder / file.name

    def table(self, name: str, table: str) -> NDArray[Any]:
        """An array that was computed when the package was built."""
        entry = self.layout.tables(self.package(name))
        if self.layout.is_read_only and entry.state() != "ready":
            return np.asarray(call_once(self.packages[name].tables[table]))
        self._prepare_unless_ready(entry, name)
        return np.asarray(np.load(entry.folder / f"{table}.npy"))

    def extras_folder(self, model: str) -> Path:
        """Where the model's extras are, as far as they have been downloaded."""
        folder = self.layout.extras(self.model(model))
        if folder.exists():
            return folder
        from sonant_models.store import hub

        return hub.keep_cached_extras(folder, self.model(model).extras)

    def fetch_extra(self, model: str, file: HubFile) -> None:
        job, folder = "sonant_models.store.hub:keep_extra", self.extras_folder(model)
        call_once(job, folder, file, timeout_seconds=_EXTRA_TIMEOUT_SECONDS)

    def import_package(self, name: str, source: Path, *, replace: bool = False) -> None:
        """Copy in a user's mlpackage or mlmodelc, which from then on is used instead of the built one.

        An earlier import may be the only copy of its model, so a different one is kept unless `replace`.
        """
        package, model = self.package(name), self.model(name)
        others = {other.name: self.stored(other.name) for other in model.packages if other is not package}
        with explaining_child_failures(name):
            job = "sonant_models.builder.importing:import_package"
            call_once(job, self.layout, model, package, source.absolute(), others, replace)
        self._forget(name)
        self.prepare(name)

    def export_package(self, name: str, target: Path) -> None:
        source = self.stored(name).model
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
            shutil.copytree(source, Path(scratch, target.name)).rename(target)

    def export_targets(self, names: Iterable[str], folder: Path) -> dict[str, Path]:
        """Where in `folder` each package would go. Nothing is ever overwritten."""
        targets = {name: folder / f"{name}{self.entry(name).model.suffix}" for name in self.select(names)}
        if taken := [path for path in targets.values() if path.exists()]:
            raise InvalidModelInput(f"{taken[0]} exists already. Move it, or export to another folder.")
        return targets

    def verify(self, name: str) -> State:
        """Check every byte of the package and its derived files. Damaged ones are rebuilt on next use."""
        state = self.entry(name).state(thorough=True)
        self.layout.tables(self.package(name)).state(thorough=True)
        for folder in self.layout.cache.glob(f"{self.entry(name).folder.name}.plan.*/{PACKED}"):
            if not discard_damaged(folder, Hashes(folder), thorough=True):
                state = "damaged"
        self._forget(name)
        return state

    def remove(self, name: str) -> None:
        """Delete every copy of the package, imported ones too, and all that was made from it."""
        model = self.model(self.package(name).name)
        for root, variable, pattern in (
            (self.layout.cache, "SONANT_HOME", f"{name}[.-]*"),
            (self.layout.data, "SONANT_DATA_DIR", f"{name}{IMPORTED}"),  # the user may keep more there
        ):
            if root.exists():
                with workspace(root, model.name, variable) as scratch:
                    for folder in list(root.glob(pattern)):
                        Entry(folder).remove(scratch)
        self._forget(name)

    def _forget(self, name: str) -> None:
        self._ready.discard(self.model(name).name)
        self._imports_in_use.pop(name, None)

    def _cannot_build_float32(self, package: Package) -> bool:
        """Whether the package is stored only in the default precision, and float32 needs a download."""
        wide, narrow = (self.layout.built(package, each).folder for each in ("float32", self.precision))
        if wide.exists() or not narrow.exists():
            return False
        from sonant_models.store.hub import cached

        sources = [self.model(package.name).weights, *package.assets]
        return self.layout.is_read_only or not all(map(cached, sources))

    def _digest_if_imported(self, name: str) -> str | None:
        entry = self.entry(name)
        if not entry.is_imported:
            return None
        if entry.state() != "ready":
            raise StoreError(
                f"The imported {name} is damaged. Import it again, or run `sonant models remove {name}`."
            )
        return entry.digest

    def _prepare_unless_ready(self, entry: Entry, name: str) -> None:
        if entry.state() != "ready":
            self._ready.discard(self.model(name).name)
            self.prepare(name)

    def _missing_work(self, model: Model) -> MissingWork:
        """Find what must still be made. A read-only store skips the plans and tables."""
        entries = {package.name: self.entry(package.name) for package in model.packages}
        build = any(entry.state() != "ready" for entry in entries.values())
        if self.layout.is_read_only:
            return MissingWork(build, False, [])
        plan = build or not all(self.plan(name).products() for name in entries)
        tables = [p for p in model.packages if p.tables and self.layout.tables(p).state() != "ready"]
        return MissingWork(build, plan, tables)

    def _run_preparation(self, model: Model, work: MissingWork) -> None:
        for package in model.packages:
            self._digest_if_imported(package.name)  # nothing can repair a damaged import
        plans = [self.plan(package.name) for package in model.packages]
        precisions = {package.name: self.precision_of(package) for package in model.packages}
        with self._preparations.tracking(model.name) as listener:
            prepare(self.layout, model, work, plans, precisions, listener)

    def _unknown(self, name: str) -> UnknownModel:
        return UnknownModel(f"There is no model {name[:80]!r}. The models are {', '.join(self.packages)}.")
