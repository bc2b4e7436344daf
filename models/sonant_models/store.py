"""The model store: a name in, something with `predict` out. Packages are built on first use."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import platformdirs

from sonant_models.catalog import PACKAGES
from sonant_models.child import Child, ChildLost
from sonant_models.entry import Entry
from sonant_models.errors import StoreError
from sonant_models.package import HubFile, Model, Package, Precision


class ModelStore:
    """Safe from many threads, and beside other processes that use the same folder."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        backend: str = "auto",
        *,
        packages: Sequence[Package] = PACKAGES,
    ) -> None:
        self.home = Path(home or os.environ.get("SONANT_HOME") or platformdirs.user_cache_path("sonant")).expanduser()
        self.backend = "milrun"
        self.packages = {package.name: package for package in packages}
        self._root = self.home.absolute() / "models"
        self._models: dict[str, Model] = {}
        self._loading = {package.name: threading.Lock() for package in packages}
        self._building = {package.group: threading.Lock() for package in packages}

    def load(self, name: str) -> Model:
        if name not in self._models:
            with self._loading[self.package(name).name]:
                if name not in self._models:
                    import milrun

                    self._models[name] = milrun.load(self.prepare(name).model)
        return self._models[name]

    def package(self, name: str) -> Package:
        if name not in self.packages:
            raise StoreError(f"There is no model {name!r}. The models are {', '.join(self.packages)}.")
        return self.packages[name]

    def prepare(self, name: str) -> Entry:
        """The package on disk, built first if it is missing or damaged."""
        package = self.package(name)
        entry = self._entry(package)
        if entry.state() != "ready":
            with self._building[package.group]:
                if entry.state() != "ready":
                    self._build(package.group)
        return entry

    def asset(self, name: str, file: HubFile) -> Path:
        """A file that is kept with a package, such as its tokenizer."""
        return self.prepare(name).folder / Path(file.path).name

    def imported_digest(self, name: str) -> str | None:
        return None

    def status(self) -> list[dict[str, Any]]:
        return [{"name": name, "state": self._entry(p).state()} for name, p in self.packages.items()]

    def _precision(self, package: Package) -> Precision:
        return "float32"

    def _entry(self, package: Package) -> Entry:
        return Entry.built(self._root, package, self._precision(package))

    def _build(self, group: str) -> None:
        members = [(p, self._precision(p)) for p in self.packages.values() if p.group == group]
        child = Child()
        try:
            child.call("sonant_models.builder.jobs:build", self._root, members, self.backend == "milrun")
        except ChildLost as error:
            raise StoreError(
                f"The process that builds {group} {error}. It needs about 2 GB of memory; try again."
            ) from error
        finally:
            child.close()
