"""The one walk through a user's folders, and which of their files are recordings by name."""

import os
import re
import stat
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path, PurePath
from typing import TypeAlias

from sonant.errors import InvalidInput, NotFound

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

AUDIO_SUFFIXES = re.compile(
    r"\.(aac|e?ac3|aif[cf]?|am[br]|ape|au|bwf|caf|d[fs]f|dts|flac|m4[abr]|mka|mp[23c]|og[ag]|opus|rf64|snd"
    r"|spx|tta|w64|wave?|weba|wma|wv)"
)
VIDEO_SUFFIXES = {".3gp", ".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".webm", ".wmv"}

# Bins, snapshots and metadata. Those that start with a dot need no entry, since all hidden names are skipped.
# Plain words must match in case too: "Recycler" and "Trashbox" may well be folders of sounds.
SYSTEM_FOLDER = re.compile(
    r"(?i:[@#]recycle|[@#~]snapshots?|@Recently-Snapshot|@sharesnap|@sharebin|@GMT-[\d.-]+"  # NAS makers
    r"|@eaDir|@tmp|@__thumb|@Transcode)|@Syno[A-Z]\w+|Network Recycle Bin|trashbox"
    r"|(?i:\$RECYCLE\.BIN|System Volume Information)|RECYCLER|FOUND\.\d{3}|DfsrPrivate"  # Windows
    r"|__MACOSX|Backups\.backupdb|Network Trash Folder|Temporary Items|TheVolumeSettingsFolder"  # macOS
    r"|lost\+found"  # Linux
)
_IN_SYSTEM_FOLDER = re.compile(f"/(?:{SYSTEM_FOLDER.pattern})/")


def listed(paths: Paths) -> list[str]:
    return [os.fspath(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def is_named_as_audio(path: str) -> bool:
    return bool(AUDIO_SUFFIXES.fullmatch(Path(path).suffix.lower()))


def is_named_as_recording(path: str) -> bool:
    return is_named_as_audio(path) or Path(path).suffix.lower() in VIDEO_SUFFIXES


def is_in_system_folder(path: str) -> bool:
    return bool(_IN_SYSTEM_FOLDER.search(path))


class Walk:
    """The regular files that are named, or that lie in the folders that are named. No file is opened.

    Below a folder, it skips hidden names, system folders, links to folders (so no loop is possible), and
    whatever matches a pattern of `exclude`. A pattern is a shell's, and is matched against the end of a path:
    `*.mp3`, `old`, `takes/*.wav`. It may also be a path, or a name with brackets, written as it stands.
    `skip` is one more folder to leave out, such as the one that the caller writes in.
    """

    def __init__(self, roots: Iterable[str], exclude: Paths = (), skip: str = "") -> None:
        self.files: dict[str, tuple[int, int, int]] = {}
        """Each with its size, mtime_ns and ctime_ns."""
        self.unreadable_files: dict[str, OSError] = {}
        self.unreadable_folders: dict[str, OSError] = {}
        patterns = listed(exclude)
        if not all(PurePath(pattern).parts for pattern in patterns):
            raise InvalidInput("A pattern to exclude is empty. Give a name, such as old or '*.mp3'.")
        patterns += [_real(pattern) for pattern in patterns if "/" in pattern]
        self._patterns = {_composed(pattern) for pattern in patterns}
        self.roots = dict.fromkeys(roots).keys()
        self._is_folder_excluded = cache(self.is_excluded)
        for root in self.roots:
            if Path(root).is_dir():
                self._add_folder(root, skip)
            else:
                self.add_file(root, Path(root))

    def is_excluded(self, path: str) -> bool:
        """Whether a pattern keeps the walk from an absolute path, which need not exist."""
        if not self._patterns or not path or path in self.roots:
            return False
        return self._is_folder_excluded(path.rpartition("/")[0]) or self._matches(PurePath(path))

    def add_file(self, path: str, file: Path | os.DirEntry[str]) -> None:
        try:
            status = file.stat()
        except OSError as error:
            self.unreadable_files[path] = error
            return
        if stat.S_ISREG(status.st_mode):
            self.files[path] = status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _add_folder(self, root: str, skip: str) -> None:
        folders = [root]
        while folders:
            folder = folders.pop()
            try:
                folders += self._list(folder) if folder != skip else []
            except OSError as error:
                self.unreadable_folders[folder] = error

    def _list(self, folder: str) -> list[str]:
        """Add a folder's files, and return its folders."""
        stem, folders = folder.rstrip("/") + "/", []
        real = os.path.realpath(folder) if self._patterns else ""
        # With a descriptor, the system finds each file's status by its name alone.
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            with os.scandir(descriptor) as entries:
                for entry in entries:
                    if (name := entry.name)[0] == "." or (real and self._matches(PurePath(real, name))):
                        continue
                    if not entry.is_dir(follow_symlinks=False):
                        self.add_file(stem + name, entry)
                    elif not SYSTEM_FOLDER.fullmatch(name):
                        folders.append(stem + name)
        finally:
            os.close(descriptor)
        return folders

    def _matches(self, path: PurePath) -> bool:
        composed = PurePath(_composed(str(path)))
        return any(
            composed.match(pattern) or f"/{composed}".endswith(f"/{pattern.rstrip('/')}")
            for pattern in self._patterns
        )


def _real(pattern: str) -> str:
    """A pattern as an absolute path, with its folders' links followed. A link to a file stands for itself."""
    path = Path(pattern)
    return os.path.realpath(path) if path.is_dir() else str(Path(os.path.realpath(path.parent), path.name))


def _composed(text: str) -> str:
    """A Mac may store an accent apart from its letter, though it is typed as one character."""
    return unicodedata.normalize("NFC", text)


def recordings(path: str, exclude: Sequence[str] = ()) -> list[str]:
    """The recordings under a folder, in order; or else the path itself."""
    if not Path(path).is_dir():
        return [path]
    walk = Walk([path], exclude)
    # What cannot be read stays in the list, so that reading it reports the cause.
    found = [*filter(is_named_as_recording, [*walk.files, *walk.unreadable_files]), *walk.unreadable_folders]
    if not found:
        cure = "Exclude less." if exclude else "Check its path, and that its disk is connected."
        raise NotFound(f"{path} holds no audio files. {cure}")
    return sorted(str(Path(each)) for each in found)
