"""Refusing, before any work is done, an output that would overwrite an input or another output."""

import stat
from collections.abc import Iterable
from pathlib import Path

from sonant.errors import InvalidInput

Paths = Iterable[str | Path | None]


def check_outputs(inputs: Paths, outputs: Paths) -> None:
    """Raise if an output is, under any name, an input or an earlier output. None and "-" are no files."""
    read = {_identity(path) for path in _files(inputs)}
    written = set()
    for path in _files(outputs):
        if (identity := _identity(path)) is None:
            continue
        if identity in read:
            raise InvalidInput(f"{path} is an input, and would be overwritten. Give the output another name.")
        if identity in written:
            raise InvalidInput(f"Two outputs are named {path}. Give each its own name.")
        written.add(identity)


def _files(paths: Paths) -> Iterable[Path]:
    return (Path(path) for path in paths if path is not None and str(path) != "-")


def _identity(path: Path) -> object:
    """The same for every link to a file, and for every spelling on a disk that ignores case.

    It is None for a device such as /dev/null, which holds nothing to lose.
    """
    if not path.exists():
        return path.resolve()
    status = path.stat()
    return None if stat.S_ISCHR(status.st_mode) else (status.st_dev, status.st_ino)
