"""The names in an index's folder, and the right to change it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sonant.errors import InvalidInput, Unavailable
from sonant.index.stored.identity import Stamp

# Parquet readers pass over names that begin with an underscore or a dot.
WRITER_LOCK = "_writer.lock"
SEARCH_COPY = "_search/vectors.bin"
REMOVED_FOLDER = "_removed"
SKIPPED_FILE = "_skipped.json"


def part_stamps(folder: Path) -> dict[str, Stamp]:
    """The parts by name, in order. It changes whenever one of them does."""
    if not folder.is_dir():
        return {}
    with os.scandir(folder) as entries:
        parts = [each for each in entries if each.name.endswith(".parquet") and each.name[0] not in "._"]
    return dict(sorted((part.name, Stamp.of(part.stat())) for part in parts))


def remove_drafts(folder: Path) -> None:
    """Delete what `atomic_write` left when it was killed. Only for the holder of the folder's lock."""
    for draft in folder.glob(".*.part"):
        draft.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only writer of an index, or of the empty folder that will hold one."""
    from filelock import FileLock, Timeout

    if folder.exists() and not part_stamps(folder) and (folder.is_file() or any(folder.glob("[!._]*"))):
        raise InvalidInput(f"{folder} exists and is not an index. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / WRITER_LOCK).acquire(blocking=False)
    except Timeout:
        raise Unavailable("Another process is writing this index. Wait for it to end.") from None
    with lock:
        remove_drafts(folder)
        remove_drafts(folder / REMOVED_FOLDER)
        yield
