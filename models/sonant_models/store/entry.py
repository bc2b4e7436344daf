"""One package in the store: a folder that appears whole or not at all, with a receipt for its files."""

from __future__ import annotations

import hashlib
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from sonant_models.package import Arrays
from sonant_models.store.hashes import Hashes

State = Literal["ready", "missing", "damaged"]

IMPORTED = ".imported"

_RECEIPT = "receipt.json"


@dataclass(frozen=True)
class Entry:
    folder: Path

    @property
    def is_imported(self) -> bool:
        return self.folder.suffix == IMPORTED

    @property
    def model(self) -> Path:
        compiled = self.folder / "model.mlmodelc"
        return compiled if compiled.exists() else self.folder / "model.mlpackage"

    @property
    def probe(self) -> Path:
        """The file that holds a small, realistic input for checking the package."""
        return self.folder / "probe.npz"

    def probe_inputs(self) -> Arrays:
        with np.load(self.probe) as arrays:
            return dict(arrays)

    def state(self, thorough: bool = False) -> State:
        """Check the files against the receipt. A file is hashed only if it has changed, or if `thorough`."""
        if not self.folder.exists():
            return "missing"
        hashes = Hashes(self.folder)
        # A read-only store cannot remember hashes, and reading it all would slow every start.
        by_time = not thorough and not os.access(self.folder, os.W_OK)
        try:
            for name, (size, seconds, sha256) in self._receipt().items():
                stat = (self.folder / name).stat()
                untouched = by_time and stat.st_mtime == seconds
                if stat.st_size != size or not (untouched or hashes.current(name, thorough) == sha256):
                    return "damaged"
        except (FileNotFoundError, ValueError, TypeError):
            return "damaged"
        finally:
            hashes.save()
        return "ready"

    @property
    def unread_bytes(self) -> int:
        """The number of bytes that `state` would have to hash."""
        if not os.access(self.folder, os.W_OK):
            return 0
        try:
            hashes = Hashes(self.folder)
            return sum(size for name, (size, _, _) in self._receipt().items() if not hashes.remembered(name))
        except (FileNotFoundError, ValueError, TypeError):
            return 0

    @property
    def size_bytes(self) -> int:
        return sum(size for size, _, _ in self._receipt().values())

    @property
    def digest(self) -> str:
        """A short hash of the model's files."""
        hashes = sorted(
            sha256 for name, (_, _, sha256) in self._receipt().items() if name.startswith("model.")
        )
        return hashlib.sha256("".join(hashes).encode()).hexdigest()[:16]

    def publish(self, draft: Entry) -> None:
        """Write the receipt of `draft`, and move it here atomically. The caller holds the model's lock."""
        seconds = int(time.time()) - 2  # archives keep whole seconds; any later write has a later time
        files = sorted(path for path in draft.folder.rglob("*") if path.is_file())
        names = [path.relative_to(draft.folder).as_posix() for path in files]
        names = [name for name in names if name not in (_RECEIPT, Hashes.FILE)]
        for name in names:
            os.utime(draft.folder / name, (seconds, seconds))
        hashes = Hashes(draft.folder)
        receipt = {
            name: ((draft.folder / name).stat().st_size, seconds, hashes.current(name)) for name in names
        }
        hashes.save()
        (draft.folder / _RECEIPT).write_text(json.dumps(receipt, indent=1))
        for name in [*receipt, _RECEIPT]:
            with (draft.folder / name).open("rb") as file:
                os.fsync(file.fileno())
        self.remove(draft.folder.parent)
        draft.folder.rename(self.folder)

    def remove(self, scratch: Path) -> None:
        """Move the folder into `scratch` for deletion, so that no reader sees a half-deleted package."""
        if self.folder.exists():
            self.folder.rename(scratch / f"{self.folder.name}.removed")

    def _receipt(self) -> dict[str, tuple[int, int, str]]:
        return dict(json.loads((self.folder / _RECEIPT).read_text()))
