"""Chooses each package's products by a check against float32, and packs its weights for them."""

from __future__ import annotations

import json
import shutil
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import milrun
from sonant_models.agreement import agreement_db
from sonant_models.child import report
from sonant_models.package import Arrays, Model
from sonant_models.store.entry import Entry
from sonant_models.store.layout import Layout
from sonant_models.store.plans import PACKED, RECORD, Plan, open_packed
from sonant_models.store.workspace import workspace


def make_plans(layout: Layout, model: Model, plans: list[Plan]) -> None:
    """Running the probes also compiles the kernels, so that the first answer does not wait for that."""
    with workspace(layout.cache, model.name) as scratch:
        wanted = [plan for plan in plans if not plan.is_checked()]
        trials = {plan.package.name: _Trial(plan, scratch / plan.package.name) for plan in wanted}
        if not trials:
            return
        loaded = {plan.package.name: trials.get(plan.package.name) or plan.open() for plan in plans}
        for probe in model.probes:
            probe(loaded.__getitem__)
        for done, trial in enumerate(trials.values()):
            report(("building", 0.8 + 0.2 * done / len(trials)))
            trial.publish(scratch)


class _Trial:
    """Answers in float32, and keeps what it was asked."""

    def __init__(self, plan: Plan, draft: Path) -> None:
        self._plan, self._draft = plan, draft
        self._cases: list[tuple[Mapping[str, NDArray[Any]], Arrays]] = []
        draft.mkdir()

    def predict(self, inputs: Mapping[str, NDArray[Any]], /) -> Arrays:
        self._cases.append((inputs, self._float32.predict(inputs)))
        return self._cases[-1][1]

    def publish(self, scratch: Path) -> None:
        plan, found = self._plan, dict[str, float]()
        products: milrun.Products = "float32"
        for kind in plan.available():
            model = self._packed(kind)
            found[kind] = min(agreement_db(plan.package, y, model.predict(x)) for x, y in self._cases)
            if found[kind] >= plan.package.integer_tolerance_db:
                products = kind
                break
        if found and products == "float32":
            self._packed(products).predict(self._cases[0][0])
        record = {
            "terms": plan.terms(),
            "available": plan.available(),
            "found_db": found,
            "products": products,
        }
        (self._draft / RECORD).write_text(json.dumps(record, indent=1))
        Entry(plan.folder).remove(scratch)
        self._draft.rename(plan.folder)

    @cached_property
    def _float32(self) -> milrun.Model:
        """The plain ops where integers may win, since they need no packing and no compiling."""
        if self._plan.available():
            return milrun.load(self._plan.entry.model, optimize=False)
        return self._packed("float32")

    def _packed(self, products: milrun.Products) -> milrun.Model:
        shutil.rmtree(self._draft / PACKED, ignore_errors=True)
        return open_packed(self._plan.entry, products, self._draft / PACKED)
