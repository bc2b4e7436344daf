"""Chooses the number type that milrun multiplies in for each package, and packs its weights for it."""

from __future__ import annotations

import json
import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import milrun
from sonant_models.agreement import agreement_db
from sonant_models.builder.probing import Cases, run_probes
from sonant_models.child import report
from sonant_models.package import Model
from sonant_models.store.entry import Entry
from sonant_models.store.layout import Layout
from sonant_models.store.plans import PACKED, RECORD, Plan, open_packed
from sonant_models.store.workspace import workspace

_PLANS_AT_ONCE = 2


def make_plans(
    layout: Layout, model: Model, plans: list[Plan], cases: dict[str, Cases] | None = None
) -> None:
    """Make the missing plans. A build that has just run the probes passes their results as `cases`."""
    with workspace(layout.cache, model.name) as scratch:
        wanted = [plan for plan in plans if not plan.is_checked()]
        if not cases and any(plan.available() for plan in wanted):
            cases = run_probes(model, {plan.package.name: plan.entry for plan in plans})

        def make(plan: Plan) -> None:
            (draft := scratch / plan.package.name).mkdir()
            _draft_plan(plan, draft, cases[plan.package.name] if cases else [])
            Entry(plan.folder).remove(scratch)
            draft.rename(plan.folder)
            for folder in layout.outdated_plans(plan):
                Entry(folder).remove(scratch)

        wanted.sort(key=lambda plan: -plan.entry.size_bytes)  # the largest takes as long as all the others
        with ThreadPoolExecutor(_PLANS_AT_ONCE) as pool:
            for done, _ in enumerate(pool.map(make, wanted), 1):
                report(("building", 0.8 + 0.2 * done / len(wanted)))


def _draft_plan(plan: Plan, draft: Path, cases: Cases) -> None:
    found: dict[str, float] = {}
    products: milrun.Products
    for products in plan.available():
        found[products] = _least_agreement_db(plan, open_packed(plan.entry, products, draft / PACKED), cases)
        if found[products] >= plan.package.integer_tolerance_db:
            break
        shutil.rmtree(draft / PACKED, ignore_errors=True)
    else:
        products = "float32"
        # The run compiles any kernel that is still missing, so that the first answer does not wait for it.
        open_packed(plan.entry, products, draft / PACKED).predict(plan.entry.probe_inputs())
    record = {"terms": plan.terms(), "machine": plan.machine(), "found_db": found, "products": products}
    (draft / RECORD).write_text(json.dumps(record, indent=1))


def _least_agreement_db(plan: Plan, model: milrun.Model, cases: Cases) -> float:
    """Return the lowest agreement over the cases, stopping at the first that is below the tolerance."""
    least_db = math.inf
    for inputs, expected in cases:
        least_db = min(least_db, agreement_db(plan.package, expected, model.predict(inputs)))
        if least_db < plan.package.integer_tolerance_db:
            break
    return least_db
