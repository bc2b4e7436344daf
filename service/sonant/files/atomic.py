"""Writing a file so that it is either whole or untouched."""

import errno
import fcntl
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import BinaryIO

_DRAFTS = f".{'[0-9a-f]' * 16}.part"
_MAX_UNLOCKED_SECONDS = 60
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def atomic_write(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A seekable file that takes `path`'s place if the block ends well, and vanishes if not.

    A file that is replaced keeps its permissions, and a link stays a link. A device or a pipe,
    such as /dev/null, cannot be replaced, so it is written directly.
    """
    if path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
        return
    target = path.resolve()
    _remove_abandoned_drafts(target.parent)
    draft = target.with_name(f".{os.urandom(8).hex()}.part")
    try:
        with open(draft, "x+b", opener=partial(os.open, mode=mode)) as file:
            with suppress(OSError):  # some network disks have no locks
                fcntl.flock(file, fcntl.LOCK_EX)
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            with open(file.fileno(), "w+b", closefd=False) as closable:
                yield closable
            os.fsync(file)
            draft.replace(target)
    except OSError as error:
        if error.filename == str(draft) or (error.errno in _DISK_FULL and not error.filename):
            error.filename = str(path)
        raise
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def remove_drafts(folder: Path) -> None:
    """Delete what killed writers left. Only for a caller whose own lock keeps other writers out."""
    for draft in folder.glob(_DRAFTS):
        draft.unlink()


@lru_cache(maxsize=256)  # a command may write thousands of files to one folder
def _remove_abandoned_drafts(folder: Path) -> None:
    """Delete what killed writers left. A live one holds a lock from before its first byte."""
    for draft in folder.glob(_DRAFTS):
        with suppress(OSError):
            status = draft.stat()
            is_just_made = not status.st_size and time.time() - status.st_mtime < _MAX_UNLOCKED_SECONDS
            if draft.is_file() and not is_just_made:
                with draft.open("r+b") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    draft.unlink()
