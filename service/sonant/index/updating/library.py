"""The files under the folders that were named, whatever their extensions."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from sonant.errors import NotFound
from sonant.index.updating.places import SYSTEM_FOLDERS, is_under


class Library:
    """Hidden names, linked folders and the index itself are left out."""

    def __init__(self, roots: Iterable[Path], index: Path) -> None:
        self.roots = list(dict.fromkeys(map(os.path.realpath, roots)))
        self.files: dict[str, tuple[int, int, int]] = {}
        """Each with the fields of its Stamp: a plain tuple is much quicker to make."""
        self.closed_folders: dict[str, str] = {}
        """Those that could not be listed, with the reason."""
        self.closed_files: dict[str, str] = {}
        self._index = os.path.realpath(index)
        for root in map(Path, self.roots):
            if not root.exists():
                raise NotFound(f"{root} does not exist. Check its path, and that its disk is connected.")
            if root.is_dir():
                self._walk(str(root))
            else:
                self.include(str(root))

    def include(self, path: str) -> None:
        """Add a file that the walk left out."""
        self._add(path, Path(path))

    def covers(self, path: str) -> bool:
        return any(is_under(path, root) for root in self.roots)

    def hides(self, path: str) -> bool:
        """Whether a file may well be there, though it was not found."""
        return path in self.closed_files or any(is_under(path, folder) for folder in self.closed_folders)

    def _walk(self, root: str) -> None:
        folders = [root]
        while folders:
            if (folder := folders.pop()) != self._index:
                try:
                    folders += self._list(folder)
                except OSError as error:
                    self.closed_folders[folder] = _cannot_read(error)

    def _list(self, folder: str) -> list[str]:
        """Add a folder's files, and return its folders."""
        stem, folders = folder.rstrip("/") + "/", []
        descriptor = os.open(folder, os.O_RDONLY)  # so that each file's status is found by its name alone
        try:
            with os.scandir(descriptor) as entries:
                for entry in entries:
                    if (name := entry.name)[0] == ".":
                        continue
                    if not entry.is_dir(follow_symlinks=False):
                        self._add(stem + name, entry)
                    elif name not in SYSTEM_FOLDERS:
                        folders.append(stem + name)
        finally:
            os.close(descriptor)
        return folders

    def _add(self, path: str, file: Path | os.DirEntry[str]) -> None:
        try:
            status = file.stat()
            if stat.S_ISREG(status.st_mode):
                path.encode()
                self.files[path] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        except UnicodeEncodeError:
            self.closed_files[path] = "Its name is not UTF-8, which Parquet needs. Rename it."
        except OSError as error:
            self.closed_files[path] = _cannot_read(error)


def _cannot_read(error: OSError) -> str:
    return f"It cannot be read: {error.strerror}."
