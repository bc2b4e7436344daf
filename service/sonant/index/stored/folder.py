"""An index's folder: the names in it, the lock on it, and the records that it keeps beside the rows."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeAlias

from sonant import __version__
from sonant.errors import InvalidInput, Unavailable
from sonant.files.atomic import atomic_write, remove_drafts
from sonant.index.stored.files import Stamp

FORMAT_VERSION = 3

# Parquet readers pass over names that begin with an underscore or a dot.
SEARCH_COPY = "_search/vectors.bin"
TEXT_COPY = "_search/text-3.sqlite"  # its number changes with its layout
REMOVED_PART = "_removed/{}.bak"  # a name that no search for Parquet files finds
RANDOM_NAME = "[0-9a-f]" * 16  # as a glob, so that only what Sonant wrote is ever deleted
_WRITER_LOCK = "_writer.lock"
_SKIPPED_FILE = "_skipped.json"
_KEEP_REMOVED_SECONDS = 30 * 24 * 3600

PartStamps: TypeAlias = dict[str, tuple[int, int]]
"""The size and time of each part, by name and in order. It changes whenever one of them does."""


@dataclass(frozen=True)
class EmbeddingConfig:
    """How an index's vectors were made. Each part's metadata holds it."""

    model: str
    hop: float

    def check_model(self, in_use: str) -> None:
        if self.model != in_use:
            raise InvalidInput(
                f"The index holds vectors of the model {self.model}, which cannot be compared with those of "
                f"{in_use}. Build a new index in another folder."
            )


@dataclass
class Skipped:
    """The record of the files that gave no rows. Losing it costs only another look at them."""

    failed: dict[str, str] = field(default_factory=dict)
    """Audio files, with the reason. Every update tries them again."""
    not_audio: dict[str, Stamp] = field(default_factory=dict)
    """These are left alone until they change, or until another release may read them."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            record = json.loads((folder / _SKIPPED_FILE).read_bytes())
            others = record["not_audio"] if record["release"] == __version__ else {}
            return cls(dict(record["failed"]), {path: Stamp(*stamp) for path, stamp in others.items()})
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return cls()

    def save(self, folder: Path) -> None:
        with atomic_write(folder / _SKIPPED_FILE) as file:
            file.write(json.dumps({"release": __version__, **vars(self)}).encode())

    def without(self, is_dropped: Callable[[str], bool]) -> "Skipped":
        return Skipped(
            {path: reason for path, reason in self.failed.items() if not is_dropped(path)},
            {path: stamp for path, stamp in self.not_audio.items() if not is_dropped(path)},
        )


def read_part_stamps(folder: Path) -> PartStamps:
    if not folder.is_dir():
        return {}
    with os.scandir(folder) as entries:
        parts = [each for each in entries if each.name.endswith(".parquet") and each.name[0] not in "._"]
    return dict(sorted((part.name, (part.stat().st_size, part.stat().st_mtime_ns)) for part in parts))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only writer of an index, or of the empty folder that will hold one, and tidy up in it."""
    from filelock import FileLock, Timeout

    if folder.exists() and not read_part_stamps(folder) and (folder.is_file() or any(folder.glob("[!._]*"))):
        raise InvalidInput(f"{folder} exists and is not an index. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _WRITER_LOCK).acquire(blocking=False)
    except Timeout:
        raise Unavailable("Another process is writing this index. Wait for it to end.") from None
    with lock:
        remove_drafts(folder)
        remove_drafts((folder / REMOVED_PART).parent)
        yield
        for removed in folder.glob(REMOVED_PART.format(RANDOM_NAME)):
            if removed.stat().st_mtime < time.time() - _KEEP_REMOVED_SECONDS:
                removed.unlink()
