"""Bringing an index up to date with folders of audio."""

import os
import stat
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

from sonant.errors import NotFound, SonantError
from sonant.index import parts
from sonant.index.layout import Stamp, Summary, Watcher, check_model
from sonant.index.writer import writing
from sonant.sound import Embedder

Outcome: TypeAlias = tuple[str, pa.Table | str]
"""A file's path, with its rows or the reason why it has none."""
Engine: TypeAlias = Callable[[dict[str, Stamp], parts.Recipe], Generator[Outcome, None, None]]


def embed_files(
    embedder: Embedder, files: dict[str, Stamp], recipe: parts.Recipe
) -> Generator[Outcome, None, None]:
    """The work of indexing, on this machine or on a Ray worker."""
    check_model(recipe.model, embedder.model)
    clips = embedder.embed_many(files, recipe.hop, return_errors=True)
    for (path, stamp), clip in zip(files.items(), clips, strict=True):
        yield path, str(clip) if isinstance(clip, SonantError) else parts.rows_of(path, stamp, clip.windows)


def update(
    index: Path,
    roots: Iterable[Path],
    *,
    model: str,
    hop: float | None,
    prune: bool,
    engine: Engine,
    watcher: Watcher,
) -> Summary:
    summary = Summary()

    def report(path: str, reason: str) -> None:
        summary.unreadable += 1
        watcher.on_error(path, reason)

    library = _Library(roots, index, report)
    with writing(index, model, hop) as writer:
        held = writer.stamps
        gone = [path for path in held if path not in library.files and library.lacks(path, prune)]
        due = {path: stamp for path, stamp in library.files.items() if held.get(path) != stamp}
        writer.remove([*gone, *(path for path in due if path in held)])
        summary.removed, summary.unchanged = len(gone), len(library.files) - len(due)
        if due:
            with watcher.progress(len(due)) as advance, closing(engine(due, writer.recipe)) as outcomes:
                for path, rows in outcomes:
                    if isinstance(rows, str):
                        report(path, rows)
                    else:
                        writer.add(rows)
                        summary.embedded += 1
                    advance(1)
    return summary


class _Library:
    """The files under some roots, whatever their extensions. Hidden names and linked folders are left out."""

    def __init__(self, roots: Iterable[Path], index: Path, report: Callable[[str, str], None]) -> None:
        self._roots = [root.resolve() for root in roots]
        self._index = str(index.resolve())
        self._report = report
        self._closed: list[str] = []
        self.files: dict[str, Stamp] = {}
        for root in self._roots:
            if not root.exists():
                raise NotFound(f"{root} does not exist. Check its path, and that its disk is connected.")
            for path in self._walk(root) if root.is_dir() else [str(root)]:
                self._add(path)

    def lacks(self, path: str, anywhere: bool) -> bool:
        """Whether a file that was not found is known to be gone, rather than out of sight."""

        def is_under(folders: Iterable[str | Path]) -> bool:
            return any(f"{path}/".startswith(f"{folder}".rstrip("/") + "/") for folder in folders)

        if is_under(self._closed):
            return False
        return anywhere or (is_under(self._roots) and not Path(path).is_file())

    def _walk(self, root: Path) -> Iterator[str]:
        for folder, folders, names in os.walk(root, onerror=self._note):
            if folder == self._index:
                folders.clear()
                continue
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            yield from (str(Path(folder, name)) for name in sorted(names) if not name.startswith("."))

    def _add(self, path: str) -> None:
        try:
            path.encode()
            status = Path(path).stat()
        except UnicodeEncodeError:
            self._report(path, "Its name is not UTF-8, which Parquet needs. Rename it.")
        except OSError as error:
            self._note(error)
        else:
            if stat.S_ISREG(status.st_mode):
                self.files[path] = Stamp.of(status)

    def _note(self, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            self._closed.append(str(error.filename))
        self._report(str(error.filename), f"It cannot be read: {error.strerror}.")
