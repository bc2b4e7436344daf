"""The names in an index's folder, and the right to change it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from sonant.errors import InvalidInput, Unavailable

# Parquet readers pass over names that begin with an underscore or a dot.
WRITER_LOCK = "_writer.lock"
SEARCH_COPY = "_search/vectors.bin"
REMOVED_FOLDER = "_removed"
SKIPPED_FILE = "_skipped.json"
RANDOM_NAME = "[0-9a-f]" * 16  # as a glob, so that only what Sonant wrote is ever deleted

Signature: TypeAlias = dict[str, tuple[int, int]]
"""The size and time of each part, by name and in order. It changes whenever one of them does."""


def read_signature(folder: Path) -> Signature:
    if not folder.is_dir():
        return {}
    with os.scandir(folder) as entries:
        parts = [each for each in entries if each.name.endswith(".parquet") and each.name[0] not in "._"]
    return dict(sorted((part.name, (part.stat().st_size, part.stat().st_mtime_ns)) for part in parts))


def remove_drafts(folder: Path) -> None:
    """Delete what `atomic_write` left when it was killed. Only for the holder of the folder's lock."""
    for draft in folder.glob(f".{RANDOM_NAME}.part"):
        draft.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only writer of an index, or of the empty folder that will hold one."""
    from filelock import FileLock, Timeout

    if folder.exists() and not read_signature(folder) and (folder.is_file() or any(folder.glob("[!._]*"))):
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
