"""A folder with a table for each recording, in which no table is replaced that could not be made again."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from sonant.files.atomic import atomic_write

RECEIPTS = ".sonant-tables"


class TableFolder:
    """The tables mirror the recordings' subfolders.

    A hidden file has a line for each table that was written here: a hash of the table and its recording, and
    one of each example that taught it. Any other table has been edited, or came from something else.
    """

    def __init__(self, folder: str, recordings: Sequence[str], examples: Sequence[str], suffix: str) -> None:
        root = os.path.commonpath([os.path.abspath(Path(each).parent) for each in recordings])  # noqa: PTH100
        self.tables = {each: Path(folder, os.path.relpath(each, root) + suffix) for each in recordings}
        self._examples = {_hash(_identity(each)) for each in examples}
        self._file = Path(folder, RECEIPTS)
        lines = map(bytes.split, self._file.read_bytes().splitlines() if self._file.is_file() else ())
        self._replaceable = {line[0] for line in lines if line and self._examples.issuperset(line[1:])}

    def save(self, recording: str, table: bytes) -> bool:
        """Write a recording's table, unless one that must be kept is in its place. Returns whether it did."""
        path, identity = self.tables[recording], _identity(recording)
        old = path.read_bytes() if path.is_file() else None
        if old != table:
            if path.exists() and (old is None or _hash(identity + old) not in self._replaceable):
                return False
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as file:
                file.write(table)
        if (receipt := _hash(identity + table)) not in self._replaceable:
            self._replaceable.add(receipt)
            with self._file.open("ab") as file:
                file.write(b" ".join([receipt, *self._examples]) + b"\n")
        return True


def _identity(recording: str) -> bytes:
    """What tells a recording from another at the same path, as on a reused card. No pipe is heard twice."""
    if recording == "-" or not (path := Path(recording)).is_file():
        return os.urandom(16)
    status = path.stat()
    return repr((os.fsencode(path.resolve()), status.st_size, status.st_mtime_ns)).encode()


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()
