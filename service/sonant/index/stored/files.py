"""How an index knows a file: quickly by its stamp, and surely by the digest of its content."""

# These run for each file of a library, and making a Path costs more than the system call.
# ruff: noqa: PTH116, PTH123

import hashlib
import os
import stat
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, Self, TypeAlias, TypedDict, TypeVar, cast

import xxhash

COARSEST_CLOCK_NS = 2 * 10**9  # FAT's

Key = TypeVar("Key", bound=Hashable)


class SpokenWord(TypedDict):
    """A word with its punctuation, as the `speech` column holds it."""

    word: str
    start: float
    end: float


Sentence: TypeAlias = list[SpokenWord]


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


class LibraryFile(NamedTuple):
    """A path, and the content that was found there. The digest is empty while it is not known."""

    path: str
    stamp: Stamp
    digest: str = ""
    part: str = ""
    """The part that holds its rows, if it is indexed."""
    windows: int = 0


def grouped(files: Iterable[LibraryFile], key: Callable[[LibraryFile], Key]) -> dict[Key, list[LibraryFile]]:
    groups: dict[Key, list[LibraryFile]] = {}
    for file in files:
        groups.setdefault(key(file), []).append(file)
    return groups


def read_digest(path: str, stamp: Stamp) -> str:
    """The digest of a file, or nothing if it cannot be read or no longer resembles that stamp."""
    try:
        with open(path, "rb", buffering=0) as file:
            digest = hashlib.file_digest(file, cast(Any, xxhash.xxh3_128)).hexdigest()
            return digest if stamp.resembles(Stamp.of(os.fstat(file.fileno()))) else ""
    except OSError:
        return ""


def read_stamp(path: str) -> Stamp | None:
    try:
        return Stamp.of(os.stat(path))
    except OSError:
        return None


def is_absent(path: str) -> bool:
    """Whether a file is known not to be there. One that may not be looked at is not absent."""
    try:
        return not stat.S_ISREG(os.stat(path).st_mode)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)


def is_under(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")
