"""How an index knows a file: quickly by its stamp, and surely by the digest of its content."""

import hashlib
import os
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import xxhash

COARSEST_CLOCK_NS = 2 * 10**9  # FAT's


class Stamp(NamedTuple):
    """A file is not read again while these stay the same."""

    size: int
    mtime_ns: int
    ctime_ns: int
    """No program can set this back, so it shows swapped names and edits that keep the other two."""

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def resembles(self, other: "Stamp | None") -> bool:
        """Whether they are the same but for the ctime, which also moves with permissions and tags."""
        return other is not None and (self.size, self.mtime_ns) == (other.size, other.mtime_ns)


class Identity(NamedTuple):
    """The columns that say which file a row is of. The digest is empty while it is not known."""

    path: str
    size: int
    mtime_ns: int
    ctime_ns: int
    digest: str

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.size, self.mtime_ns, self.ctime_ns)


class IndexedFile(NamedTuple):
    path: str
    size: int
    mtime_ns: int
    ctime_ns: int
    digest: str
    windows: int
    part: str

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.size, self.mtime_ns, self.ctime_ns)


def read_digest(path: str, stamp: Stamp) -> str:
    """The digest of a file, or nothing if it cannot be read or no longer resembles that stamp."""
    try:
        with Path(path).open("rb", buffering=0) as file:
            digest = hashlib.file_digest(file, cast(Any, xxhash.xxh3_128)).hexdigest()
            return digest if stamp.resembles(Stamp.of(os.fstat(file.fileno()))) else ""
    except OSError:
        return ""


def read_stamp(path: str) -> Stamp | None:
    try:
        return Stamp.of(Path(path).stat())
    except OSError:
        return None
