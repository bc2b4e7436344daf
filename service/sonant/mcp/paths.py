"""The files that an assistant names. It reads only local recordings, and writes only new files."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import unquote, urlsplit

from sonant.errors import InvalidInput, NotFound


def local(name: str) -> Path:
    """No shell has expanded `~`, and clients name the files that a user attaches by `file:` URLs."""
    if name.startswith(("file:///", "file://localhost/")):
        name = unquote(urlsplit(name).path)
    elif "://" in name:  # it is not quoted, since it may hold a password
        raise InvalidInput("Sonant opens no URL for an assistant. Give the path of a file on this machine.")
    if "\0" in name:
        raise InvalidInput("A path cannot hold a null character.")
    return Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 - Path's own raises for an unknown user


def recording(name: str) -> Path:
    """A pipe or a device is refused, since reading it might never end."""
    if not (path := local(name)).exists():
        raise NotFound(f"There is no file {path}. Give its absolute path.")
    if not path.is_file():
        raise InvalidInput(f"{path} is a folder, a pipe or a device. Give one recording's file.")
    return path


@contextmanager
def new_file(path: Path) -> Iterator[IO[bytes]]:
    """A seekable file that is saved at `path` if the block ends well and nothing has that name by then."""
    taken = InvalidInput(f"{path} exists already, and no file is overwritten. Choose a new name.")
    if os.path.lexists(path):
        raise taken
    if not path.parent.is_dir():
        raise NotFound(f"The folder {path.parent} does not exist. Choose one that does.")
    if not os.access(path.parent, os.W_OK):
        raise InvalidInput(f"The folder {path.parent} cannot be written to. Choose another.")
    with tempfile.TemporaryFile(dir=path.parent) as draft:
        yield draft
        draft.seek(0)
        try:
            file = path.open("xb")  # unlike a rename, it fails on whatever is there, even a broken link
        except FileExistsError:
            raise taken from None
        try:
            with file:
                shutil.copyfileobj(draft, file)
        except OSError:
            path.unlink()
            raise
