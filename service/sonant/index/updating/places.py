"""What has become of a path that the index holds."""

import os
import stat
import unicodedata
from collections.abc import Hashable, Iterable
from functools import cache
from pathlib import Path

# What systems keep at the top of a drive, where most users may not look.
SYSTEM_FOLDERS = {"lost+found", "System Volume Information", "$RECYCLE.BIN"}


def is_under(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def is_absent(path: str) -> bool:
    """Whether a file is known not to be there. One that may not be looked at is not."""
    try:
        return not stat.S_ISREG(Path(path).stat().st_mode)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)


class Respellings:
    """Holds the old paths that still lead to some files: through a link, or in another case or form."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._folder_inode = cache(_inode)
        self._paths = {self._key(path): path for path in paths}

    def __contains__(self, old: str) -> bool:
        new = self._paths.get(self._key(old), old)
        return new != old and _inode(old) == _inode(new)

    def _key(self, path: str) -> Hashable:
        folder, _, name = path.rpartition("/")
        return self._folder_inode(f"{folder}/"), unicodedata.normalize("NFC", name).casefold()


def _inode(path: str) -> Hashable:
    """The path itself, if it leads nowhere."""
    try:
        status = Path(path).stat()
    except OSError:
        return path
    return status.st_dev, status.st_ino


class Vacancies:
    """Finds the folders that are missing or empty, as an unplugged drive leaves them."""

    def __init__(self) -> None:
        self._around: dict[str, tuple[str, ...]] = {"/": ()}

    def around(self, path: str) -> tuple[str, ...]:
        """The vacant folders that a path lies in, from the deepest up."""
        folder = path.rpartition("/")[0] or "/"
        if folder not in self._around:
            self._around[folder] = (folder, *self.around(folder)) if _is_vacant(folder) else ()
        return self._around[folder]


def _is_vacant(folder: str) -> bool:
    try:
        with os.scandir(folder) as entries:
            return all(entry.name.startswith(".") or entry.name in SYSTEM_FOLDERS for entry in entries)
    except OSError:
        return True
