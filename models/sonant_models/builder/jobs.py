"""Downloads a model's weights, then builds and publishes its missing packages."""

from __future__ import annotations

import gc
import shutil
import threading
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

from sonant_models.builder.probing import Cases, keep_probe, run_probes
from sonant_models.child import report
from sonant_models.errors import StoreError
from sonant_models.package import Model, Package, Precision
from sonant_models.store.entry import Entry
from sonant_models.store.layout import Layout
from sonant_models.store.workspace import workspace


def build(
    layout: Layout, model: Model, entries: dict[str, Entry], precisions: Mapping[str, Precision]
) -> dict[str, Cases] | None:
    """Build the missing packages and return their probe results, or None if another process built them."""
    from sonant_models.store.hub import fetching_extras

    with workspace(layout.cache, model.name) as scratch:
        wanted = [package for package in model.packages if entries[package.name].state() != "ready"]
        if not wanted:
            return None
        drafts = {package.name: Entry(scratch / package.name) for package in wanted}
        with fetching_extras(model, layout.extras(model)):
            _write(model, wanted, precisions, drafts)
            cases = run_probes(model, entries | drafts)
        for package in wanted:
            keep_probe(drafts[package.name], cases[package.name])
            entries[package.name].publish(drafts[package.name])
            _remove_older(layout, package, precisions[package.name], scratch)
        return cases


def build_variants(layout: Layout, model: Model, package: Package, precision: Precision) -> None:
    """Build the fixed-shape variants from cached weights.

    This runs in the background, where nobody expects a download.
    """
    from sonant_models.store.hub import cached

    if not cached(model.weights):
        raise StoreError("needs the downloaded weights, which are no longer in the Hugging Face cache")
    with workspace(layout.cache, model.name) as scratch:
        packages = [variant.package for variant in package.variants]
        wanted = [each for each in packages if layout.built(each, precision).state() != "ready"]
        drafts = {each.name: Entry(scratch / each.name) for each in wanted}
        _write(model, wanted, dict.fromkeys(drafts, precision), drafts)
        for each in wanted:
            layout.built(each, precision).publish(drafts[each.name])
            _remove_older(layout, each, precision, scratch)


def _remove_older(layout: Layout, package: Package, precision: Precision, scratch: Path) -> None:
    for version in range(1, package.version):
        old = layout.built(package, precision, version).folder
        for folder in [old, *layout.cache.glob(f"{old.name}.*")]:
            Entry(folder).remove(scratch)


def copy_assets(package: Package, draft: Entry, others: Sequence[Entry] = ()) -> None:
    """Copy the package's assets from an intact entry among `others`, or else download them."""
    from sonant_models.store.hub import download

    for file in package.assets:
        whole = (other.folder / file.name for other in others if other.state() == "ready")
        shutil.copyfile(next(whole, None) or download(file), draft.folder / file.name)


def _write(
    model: Model, wanted: list[Package], precisions: Mapping[str, Precision], drafts: dict[str, Entry]
) -> None:
    from sonant_models.store.hub import download

    report(("downloading", None))
    importing = threading.Thread(target=import_module, args=["sonant_models.builder.writer"], daemon=True)
    importing.start()  # coremltools takes seconds
    checkpoint = download(model.weights, reporting=True)
    importing.join()
    report(("building", 0.0))

    from sonant_models.builder.program import make_program
    from sonant_models.builder.writer import write_package

    weights = resolve_name(model.reader)(checkpoint)
    gc.freeze()  # so that the collections below do not walk coremltools
    for done, package in enumerate(wanted, 1):
        draft = drafts[package.name]
        description = f"{package.name}, from {model.weights.repository}"
        write_package(make_program(package, weights, precisions[package.name]), draft.model, description)
        gc.collect()  # a program's ops refer to each other, and hold all of its weights
        copy_assets(package, draft)
        report(("building", 0.5 * done / len(wanted)))
