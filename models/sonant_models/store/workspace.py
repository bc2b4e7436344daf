"""The lock on a model's files, and the scratch folder in which its holder works."""

from __future__ import annotations

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sonant_models.errors import StoreError

_PLACES = {
    "SONANT_HOME": "the model store",
    "SONANT_DATA_DIR": "the data folder",
    "HF_HOME": "the Hugging Face cache",
}
_CURES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "Free some space, or set"),
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), "Check the folder's permissions, or set"),
}


@contextmanager
def workspace(root: Path, model: str, variable: str = "SONANT_HOME") -> Iterator[Path]:
    """Take the model's lock, and yield an empty scratch folder on the same disk.

    Files left by a killed process are cleared. To hold both locks, take the cache's before the data folder's.
    """
    from filelock import FileLock

    scratch = root / f".{model}.work"
    with writing_to(variable):
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f".{model}.lock"):
            try:
                shutil.rmtree(scratch, ignore_errors=True)
                scratch.mkdir()
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def writing_to(variable: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise disk_error(error, variable) from error


def disk_error(error: OSError, variable: str) -> StoreError:
    """Explain a failed write. `variable` is the environment variable that names the folder."""
    cause = error.strerror or "a copy failed"
    cure = _CURES.get(error.errno or 0, "Check the disk, or set")
    return StoreError(f"Cannot write to {_PLACES[variable]}: {cause}. {cure} {variable} to another folder.")
