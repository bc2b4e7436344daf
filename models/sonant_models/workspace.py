"""The right to change a group's packages, which one process holds at a time."""

from __future__ import annotations

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sonant_models.errors import StoreError


@contextmanager
def workspace(root: Path, group: str) -> Iterator[Path]:
    """Takes the lock, and yields an empty folder on the store's disk. A killed holder's is cleared."""
    from filelock import FileLock

    scratch = root / f".{group}.work"
    try:
        root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(root / f".{group}.lock")
        lock.acquire()
        try:
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            lock.release()
    except OSError as error:
        raise disk_error(error, "the model store", "SONANT_HOME") from error


def disk_error(error: OSError, place: str, variable: str) -> StoreError:
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    cure = "Free some space" if full else "Check the folder's permissions"
    return StoreError(
        f"Cannot write to {place}: {error.strerror}. {cure}, or set {variable} to another folder."
    )
