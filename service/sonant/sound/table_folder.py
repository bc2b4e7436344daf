"""A folder with a table for each recording, in which no table is replaced that could not be made again."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from sonant.files.atomic import atomic_write

RECEIPTS = ".sonant-tables"


class TableFolder:
    """The tables mirror the recordings' subfolders.

    A hidden file has a receipt for each table that was written here: a hash of the table and of which
    recording it came from. A table without one has been edited, or is somebody else's or another recording's.
    """

    def __init__(self, folder: str, recordings: Sequence[str], suffix: str) -> None:
        root = os.path.commonpath([os.path.abspath(Path(each).parent) for each in recordings])  # noqa: PTH100
        self.tables = {each: Path(folder, os.path.relpath(each, root) + suffix) for each in recordings}
        self._file = Path(folder, RECEIPTS)
        self._receipts = set(self._file.read_bytes().split() if self._file.is_file() else ())

    def save(self, recording: str, table: bytes) -> bool:
        """Write a recording's table, unless one that must be kept is in its place. Returns whether it did."""
        path, origin = self.tables[recording], _origin(recording)
        old = path.read_bytes() if path.is_file() else None
        if old != table:
            if path.exists() and (old is None or _receipt(origin, old) not in self._receipts):
                return False
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as file:
                file.write(table)
        if (receipt := _receipt(origin, table)) not in self._receipts:
            self._receipts.add(receipt)
            with self._file.open("ab") as file:
                file.write(receipt + b"\n")
        return True


def _origin(recording: str) -> object:
    """What tells a recording from another at the same path, as on a reused card. No pipe is heard twice."""
    if recording == "-" or not (path := Path(recording)).is_file():
        return os.urandom(16)
    status = path.stat()
    return os.fsencode(path.resolve()), status.st_size, status.st_mtime_ns


def _receipt(origin: object, table: bytes) -> bytes:
    return hashlib.sha256(repr(origin).encode() + table).hexdigest().encode()
