"""How an index knows a file: quickly by its stamp, and surely by the digest of its content."""

import hashlib
import os
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import xxhash


class Stamp(NamedTuple):
    """A file is not read again while these stay the same."""

    size: int
    mtime_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        return cls(status.st_size, status.st_mtime_ns)


class Identity(NamedTuple):
    """The columns that say which file a row is of. The digest is empty while it is not known."""

    path: str
    size: int
    mtime_ns: int
    digest: str


class IndexedFile(NamedTuple):
    path: str
    size: int
    mtime_ns: int
    digest: str
    windows: int
    part: str

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.size, self.mtime_ns)


def read_digest(path: str, stamp: Stamp) -> str:
    """The digest of a file, or nothing if it cannot be read or no longer has that stamp."""
    try:
        with Path(path).open("rb", buffering=0) as file:
            digest = hashlib.file_digest(file, cast(Any, xxhash.xxh3_128)).hexdigest()
            return digest if Stamp.of(os.fstat(file.fileno())) == stamp else ""
    except OSError:
        return ""


def has_stamp(path: str, stamp: Stamp) -> bool:
    try:
        return Stamp.of(Path(path).stat()) == stamp
    except OSError:
        return False
