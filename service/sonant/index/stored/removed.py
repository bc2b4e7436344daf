"""Rows that have left the index, kept for a while in case their content turns up again.

A file that is missing may be deleted, or only not copied yet, or moved to a folder that is indexed later.
"""

import os
import time
from collections.abc import Iterable
from pathlib import Path

from sonant.index.stored.folder import RANDOM_NAME, REMOVED_FOLDER
from sonant.index.stored.identity import IndexedFile
from sonant.index.stored.recipe import Recipe

KEEP_SECONDS = 30 * 24 * 3600
_SUFFIX = ".bak"  # they are parts, under a name that no search for Parquet files finds


def _sources(folder: Path) -> Iterable[Path]:
    return (folder / REMOVED_FOLDER).glob(RANDOM_NAME + _SUFFIX)


def expire(folder: Path) -> None:
    for source in _sources(folder):
        if source.stat().st_mtime < time.time() - KEEP_SECONDS:
            source.unlink()


class Removed:
    def __init__(self, folder: Path, recipe: Recipe) -> None:
        from sonant.index.stored import parts

        self._folder = folder
        self._recipe = recipe
        self.sources: dict[str, Path] = {}
        """For each digest, the file that holds its rows."""
        self.sizes: set[int] = set()
        for source in _sources(folder):
            part = parts.read(source, ["digest", "size"])
            if part.recipe == recipe:
                self.sources |= dict.fromkeys(part.rows["digest"].unique().to_pylist(), source)
                self.sizes.update(part.rows["size"].unique().to_pylist())

    def keep(self, files: Iterable[IndexedFile]) -> None:
        """Copy here the rows of files that are about to be removed or replaced."""
        from sonant.index.stored import parts
        from sonant.index.stored.writer import by_part

        distinct = {file.digest: file for file in files if file.digest}
        for source in {self.sources[digest] for digest in distinct.keys() & self.sources}:
            source.touch()  # its days count anew
        for part, held in by_part(distinct[digest] for digest in distinct.keys() - self.sources).items():
            rows = parts.only(parts.read(self._folder / part).rows, [file.path for file in held])
            source = self._folder / REMOVED_FOLDER / f"{os.urandom(8).hex()}{_SUFFIX}"
            source.parent.mkdir(exist_ok=True)
            parts.write(source, rows, self._recipe)
            self.sources |= dict.fromkeys(rows["digest"].unique().to_pylist(), source)
