"""Computes the arrays that are kept with a package, so that a start need not import what makes them."""

from __future__ import annotations

from pkgutil import resolve_name

import numpy as np

from sonant_models.package import Package
from sonant_models.store.entry import Entry
from sonant_models.store.layout import Layout
from sonant_models.store.workspace import workspace


def make_tables(layout: Layout, model: str, package: Package) -> None:
    arrays = {name: resolve_name(function)() for name, function in package.tables.items()}
    with workspace(layout.cache, model) as scratch:
        if layout.tables(package).state() != "ready":
            (draft := scratch / "tables").mkdir()
            for name, array in arrays.items():
                np.save(draft / f"{name}.npy", array)
            layout.tables(package).publish(Entry(draft))
