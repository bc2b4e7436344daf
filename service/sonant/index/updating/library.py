"""The files in the folders that an update names, and how they differ from those that the index holds."""

import os
import unicodedata
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from sonant.errors import NotFound
from sonant.files.folders import Paths, Walk, is_in_system_folder
from sonant.index.stored.files import LibraryFile, Stamp, is_absent, is_under, read_digest
from sonant.index.stored.snapshot import Snapshot


@dataclass
class Changes:
    """What the stamps alone show. No file has been read."""

    due: dict[str, Stamp] = field(default_factory=dict)
    """The files that are new or have changed."""
    changed: dict[str, LibraryFile] = field(default_factory=dict)
    """What the index holds of those that have changed."""
    gone: list[LibraryFile] = field(default_factory=list)
    in_bins: list[LibraryFile] = field(default_factory=list)
    excluded: list[LibraryFile] = field(default_factory=list)
    misnamed: list[str] = field(default_factory=list)
    """The paths that are not UTF-8, which Parquet needs."""
    unchanged: int = 0


class Library(Walk):
    """The files of the named folders, by their real paths and without the index's own."""

    def __init__(self, roots: Iterable[str], exclude: Paths, index: Path) -> None:
        folders = [os.path.realpath(root) for root in roots]
        if missing := next((folder for folder in folders if not Path(folder).exists()), None):
            raise NotFound(f"{missing} does not exist. Check its path, and that its disk is connected.")
        super().__init__(folders, exclude, skip=os.path.realpath(index))
        self.read_digest = cache(read_digest)
        self._folder_root = cache(self._root)

    def covers(self, path: str) -> bool:
        return self._root(path) is not None

    def _root(self, path: str) -> str | None:
        """The deepest of the named folders that holds a path."""
        if (path or "/") in self.roots:
            return path
        return self._folder_root(path.rpartition("/")[0]) if path else None

    def ignores(self, path: str) -> bool:
        """Whether a file is not to be read, because it is in a bin or excluded."""
        is_excluded = self.is_excluded(path) and self.covers(path)
        return path not in self.files and (is_excluded or is_in_system_folder(path))

    def compare(self, snapshot: Snapshot, not_audio: Mapping[str, Stamp]) -> Changes:
        new, stale = set(self.files), list[LibraryFile]()
        for segment in snapshot.segments:
            is_named = np.zeros(segment.entry.files, bool)
            for root in self.roots:
                is_named[segment.under(root)] = True
            paths, stamps = segment.stamps(numbers := np.flatnonzero(is_named))
            new.difference_update(paths)
            if (found := list(map(self.files.get, paths))) != stamps:  # as a rule, all are the same
                differs = [now != before for now, before in zip(found, stamps, strict=True)]
                stale += segment.files(numbers[differs])
        due = {path for path in new if not_audio.get(path) != self.files[path]}
        changes = Changes(misnamed=[path for path in due if path != path.encode(errors="replace").decode()])
        aliases = Aliases(due if stale else ())
        for file in stale:
            if file.path not in self.files:
                self._account_for(file, aliases, changes)
            if self.files.get(file.path, file.stamp) != file.stamp:
                changes.changed[file.path] = file
        due = due.union(changes.changed).difference(changes.misnamed)
        changes.due = {path: Stamp(*self.files[path]) for path in sorted(due)}
        changes.unchanged = len(self.files) - len(new) - len(changes.changed)
        return changes

    def _account_for(self, file: LibraryFile, aliases: "Aliases", changes: Changes) -> None:
        """Find out why the walk did not come upon an indexed file."""
        path = file.path
        if is_in_system_folder(path[len(self._root(path) or "") :]):
            changes.in_bins.append(file)
        elif self.is_excluded(path):
            changes.excluded.append(file)
        elif path in self.unreadable_files or any(is_under(path, each) for each in self.unreadable_folders):
            pass  # it may well be there
        elif is_absent(path) or path in aliases:
            changes.gone.append(file)
        else:  # a hidden file that was once named by itself, or one whose folder has become a link
            self.add_file(path, Path(path))


class Aliases:
    """Holds the other paths that lead to some files: through a linked folder, or in another case or form."""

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
    """A file's device and number, or the path itself if it leads nowhere."""
    try:
        status = Path(path).stat()
    except OSError:
        return path
    return status.st_dev, status.st_ino
