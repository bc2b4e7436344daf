"""The store's folder names. A package's folders all match `{package}[.-]*`."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from milrun import Products
from sonant_models.package import Model, Package, Precision
from sonant_models.store.entry import IMPORTED, Entry
from sonant_models.store.plans import Plan


@dataclass(frozen=True)
class Layout:
    cache: Path  # what can be downloaded and built again
    data: Path  # what the user imported

    def built(self, package: Package, precision: Precision, version: int | None = None) -> Entry:
        return Entry(self.cache / f"{package.name}.{precision}.{version or package.version}")

    def imported(self, package: Package) -> Entry | None:
        """Find the user's imported package. It is in the cache only if it could not be migrated."""
        folders = [root / f"{package.name}{IMPORTED}" for root in (self.cache, self.data)]
        return next((Entry(folder) for folder in folders if folder.exists()), None)

    def tables(self, package: Package) -> Entry:
        return Entry(self.cache / f"{package.name}.tables.{package.version}")

    def plan(self, package: Package, entry: Entry, candidates: tuple[Products, ...]) -> Plan:
        folder = self.cache / f"{entry.folder.name}.plan.{'-'.join(candidates) or 'float32'}"
        return Plan(package, entry, candidates, folder)

    def outdated_plans(self, plan: Plan) -> set[Path]:
        """The folders of the same entry's plans for integers that another release tried."""
        current = {self.plan(plan.package, plan.entry, each).folder for each in (plan.package.integers, ())}
        return set(self.cache.glob(f"{plan.entry.folder.name}.plan.*")) - current

    @property
    def is_read_only(self) -> bool:
        return self.cache.exists() and not os.access(self.cache, os.W_OK)

    def extras(self, model: Model) -> Path:
        return self.cache / "extras" / model.name
