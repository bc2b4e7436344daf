"""How milrun runs a package on this machine: the number type that passed the check, and packed weights."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

import milrun
from milrun import fingerprint
from sonant_models.package import Arrays, MilrunPredictor, Package
from sonant_models.store.entry import Entry
from sonant_models.store.hashes import Hashes
from sonant_models.store.records import read_record

RECORD = "products.json"
PACKED = "packed"

_PACKED_FILES = "*.plan"


@dataclass(frozen=True)
class Plan:
    package: Package
    entry: Entry
    candidates: tuple[milrun.Products, ...]  # the integers worth trying, narrowest first
    folder: Path

    def terms(self) -> dict[str, Any]:
        """What the accuracy check depends on, besides `machine`. If either changes, it is repeated."""
        needed_db = self.package.integer_tolerance_db
        return {"package": self.entry.digest, "needed_db": needed_db, "milrun": fingerprint.CODE}

    def machine(self) -> dict[str, Any]:
        return {"arithmetic": fingerprint.arithmetic(), "available": self.available()}

    def products(self) -> milrun.Products | None:
        """Return the number type that the check chose, or None if it has not run."""
        record = read_record(self.folder / RECORD)
        if record.get("terms") == self.terms() and record.get("products") in (*self.candidates, "float32"):
            return record["products"]  # type: ignore[no-any-return]
        return None

    def is_checked(self) -> bool:
        """Whether the check has run on a processor like this one. Unlike `products`, this loads LLVM."""
        return bool(self.products()) and read_record(self.folder / RECORD).get("machine") == self.machine()

    def available(self) -> list[milrun.Products]:
        return [kind for kind in self.candidates if kind in milrun.available_products()]

    def open(self) -> MilrunPredictor:
        """Load the package on milrun, in float32 unless integers have passed the check."""
        products = (self.is_checked() and self.products()) or "float32"
        opener = partial(open_packed, self.entry, folder=self.folder / PACKED)
        if products in ("int7", "int8") and self.package.too_hard_for_bytes:
            return _BytesWithFallback(opener, products, self.package.too_hard_for_bytes)
        return opener(products)


class _BytesWithFallback:
    """Runs in bytes, but in int16 for inputs that need it. The int16 weights load on first need."""

    def __init__(
        self,
        opener: Callable[[milrun.Products], milrun.Model],
        products: milrun.Products,
        is_too_hard: Callable[[Arrays], bool],
    ) -> None:
        self._open, self._is_too_hard = cache(opener), is_too_hard
        self._opening = threading.Lock()
        self.products, self._bytes = products, self._open(products)

    def predict(self, inputs: Mapping[str, NDArray[Any]], /) -> Arrays:
        if not self._is_too_hard(dict(inputs)):
            return self._bytes.predict(inputs)
        with self._opening:
            wider = self._open("int16")
        return wider.predict(inputs)


def open_packed(entry: Entry, products: milrun.Products, folder: Path) -> milrun.Model:
    """Load a package with cached packed weights.

    Their hashes are checked here, because milrun notices a missing or outdated file but not a corrupted
    weight.
    """
    hashes = Hashes(folder)
    if not discard_damaged(folder, hashes):
        return milrun.load(entry.model, products=products)
    model = milrun.load(entry.model, products=products, cache=folder)
    if os.access(folder, os.W_OK):
        hashes.keep_only(path.name for path in folder.glob(_PACKED_FILES))
    return model


def discard_damaged(folder: Path, hashes: Hashes, thorough: bool = False) -> bool:
    """Delete the packed files that do not match a recorded hash. Return False if one cannot be deleted."""
    try:
        for path in list(folder.glob(_PACKED_FILES)):
            if not hashes.is_as_recorded(path.name, thorough):
                path.unlink(missing_ok=True)
    except OSError:
        return False
    return True
