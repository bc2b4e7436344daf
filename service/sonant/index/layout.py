"""What an index folder holds, and what using it returns. Searching needs this, but not pyarrow."""

import logging
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from sonant.errors import InvalidInput

FORMAT_VERSION = 1

# Parquet readers pass over names that begin with an underscore or a dot.
WRITER_LOCK = "_writer.lock"
SEARCH_FOLDER = "_search"


class Stamp(NamedTuple):
    """A file counts as unchanged while these are."""

    size: int
    mtime_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        return cls(status.st_size, status.st_mtime_ns)


@dataclass(frozen=True)
class Hit:
    """A window of a file, with its cosine to the query."""

    path: str
    start: float
    end: float
    score: float


@dataclass
class Summary:
    """What an update did, in files."""

    embedded: int = 0
    unchanged: int = 0
    removed: int = 0
    unreadable: int = 0


def _log_error(path: str, reason: str) -> None:
    logging.getLogger("sonant").warning("Skipped %r: %s", path, reason)


@dataclass(frozen=True)
class Watcher:
    """Follows an update. `progress(total)` is a context that gives a function to count files with."""

    on_error: Callable[[str, str], None] = _log_error
    progress: Callable[[int], AbstractContextManager[Callable[[float], None]]] = lambda total: nullcontext(
        lambda amount: None
    )


def part_paths(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!._]*.parquet"))


def check_model(of_index: str, in_use: str) -> None:
    if of_index != in_use:
        raise InvalidInput(
            f"The index holds vectors of the model {of_index}, which cannot be compared with those of "
            f"{in_use}. Build a new index in another folder."
        )


def remove_drafts(folder: Path) -> None:
    """Delete what `atomic_write` left when it was killed. Only for the holder of the folder's lock."""
    for draft in folder.glob(".*.part"):
        draft.unlink()
