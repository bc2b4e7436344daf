"""Files' hashes, remembered so that a warm start reads no weights to know that they are whole."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sonant_models.store.records import read_record, write_record

REREAD_AFTER_SECONDS = 7 * 24 * 3600  # a failing disk changes bytes and tells nobody
_CLOCK_TICK_SECONDS = 0.02  # two writes this close may leave a file the same times


class Hashes:
    """The cached hashes of a folder's files. A file is hashed again after any write to it.

    A write shows in the file's ctime, which no program can set back, unlike its size and mtime.
    """

    FILE = "hashes.json"

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: dict[str, Any] = read_record(folder / self.FILE)
        self._saved = json.dumps(self._known)

    def current(self, name: str, thorough: bool = False) -> str:
        if not thorough and (sha256 := self.remembered(name)):
            return sha256
        mark = self._stat_key(name)
        if abs(time.time_ns() - mark[-1]) < _CLOCK_TICK_SECONDS * 1e9:
            time.sleep(_CLOCK_TICK_SECONDS)
        sha256 = file_sha256(self._folder / name)
        self._known[name] = {"sha256": sha256, "mark": mark, "read": int(time.time())}
        return sha256

    def remembered(self, name: str) -> str | None:
        """Return the cached hash, or None if the file has changed or is due to be read again."""
        match self._known.get(name):
            case {"sha256": str(sha256), "mark": mark, "read": int(seconds)} if mark == self._stat_key(name):
                return sha256 if abs(time.time() - seconds) < REREAD_AFTER_SECONDS else None
        return None

    def is_as_recorded(self, name: str, thorough: bool = False) -> bool:
        """Whether the file is unchanged since it was last hashed. False if it never was.

        A read-only folder cannot remember a new reading, so there the same size and time are enough.
        """
        match self._known.get(name):
            case {"sha256": before, "mark": [_, size, int(written_ns), _]}:
                with suppress(FileNotFoundError):  # another process may replace it
                    stat = (self._folder / name).stat()
                    untouched = (stat.st_size, stat.st_mtime_ns // 10**9) == (size, written_ns // 10**9)
                    if untouched and not thorough and not os.access(self._folder, os.W_OK):
                        return True
                    return bool(before == self.current(name, thorough))
        return False

    def keep_only(self, names: Iterable[str]) -> None:
        """Record the current hashes of these files, and forget all others."""
        kept = {}
        for name in names:
            with suppress(FileNotFoundError):  # another process may replace it
                self.current(name)
                kept[name] = self._known[name]
        self._known = kept
        self.save()

    def save(self) -> None:
        if json.dumps(self._known) != self._saved:
            write_record(self._folder / self.FILE, self._known)

    def _stat_key(self, name: str) -> list[int]:
        stat = (self._folder / name).stat()
        return [stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
