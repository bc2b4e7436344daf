"""Brings a store of release 0.1 up to date: it kept imported packages in the cache."""

from __future__ import annotations

import logging
import shutil

from sonant_models.errors import StoreError
from sonant_models.package import Model
from sonant_models.store.entry import IMPORTED, Entry
from sonant_models.store.layout import Layout
from sonant_models.store.workspace import workspace

log = logging.getLogger("sonant_models")


def move_imports_out_of_the_cache(layout: Layout, model: Model) -> None:
    """Move imported packages to the data folder.

    The old copy is removed only once the new one is complete, and one that cannot be moved is used where it
    is.
    """
    for package in () if layout.is_read_only else model.packages:
        old, new = (Entry(root / f"{package.name}{IMPORTED}") for root in (layout.cache, layout.data))
        if old.folder.exists() and old.folder.resolve() != new.folder.resolve():
            try:
                _move(old, new, model.name)
            except StoreError as error:
                log.warning("The imported %s stays in the cache, so do not clear it. %s", package.name, error)


def _move(old: Entry, new: Entry, model: str) -> None:
    with workspace(old.folder.parent, model) as discarded:
        state = old.state(thorough=True)
        if state == "missing":  # another process has moved it
            return
        if state == "damaged":
            raise StoreError("It is damaged: import it again.")
        with workspace(new.folder.parent, model, "SONANT_DATA_DIR") as scratch:
            if new.state() != "ready":
                new.publish(Entry(shutil.copytree(old.folder, scratch / "draft")))
            elif new.digest != old.digest:
                raise StoreError("SONANT_DATA_DIR holds another import of that name.")
        old.remove(discarded)
        log.warning("The imported %s has moved to %s. Keep that folder.", new.folder.stem, new.folder.parent)
