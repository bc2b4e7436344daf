"""File helpers that the kernel cache and the plan cache share."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO


def source_digest(files: Iterable[Path]) -> bytes:
    """Hash source files.

    Call it at import time, so that a process which outlives an upgrade does not cache old results under the
    new code's hash.
    """
    return sha256(b"".join(map(Path.read_bytes, sorted(files)))).digest()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` atomically once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
