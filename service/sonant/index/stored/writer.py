"""Changing an index so that a kill at any moment loses no stored row and doubles none.

All the rows of a file are in one part, and a part is only ever replaced whole. A file that changes or moves
stays in its part, so one rename both ends its old rows and begins its new ones. The parts themselves are
the record of what is done: there is nothing to repair.
"""

import itertools
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

import pyarrow as pa

from sonant.index.stored import parts
from sonant.index.stored.identity import Identity, IndexedFile
from sonant.index.stored.recipe import Recipe

SAVE_SECONDS = 3.0


class Writer:
    """For the holder of the index's lock. As a context, it saves what was put however the block ends."""

    def __init__(self, folder: Path, recipe: Recipe, row_counts: Mapping[str, int]) -> None:
        self._folder = folder
        self._recipe = recipe
        self._row_counts = dict(row_counts)
        self._homes: dict[str, str] = {}
        self._unsaved: list[pa.Table] = []
        self._unsaved_rows = 0
        self._saved_at = time.monotonic()
        if not row_counts:
            self._write(self._open_part(), parts.SCHEMA.empty_table())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.save()

    def reassign(self, part: str, by_path: Mapping[str, Identity]) -> None:
        """Give the rows of some of a part's paths to other files. The part takes the current format."""
        self._write(part, parts.reassigned(self._read(part), by_path))

    def remove(self, files: Iterable[IndexedFile]) -> None:
        for part, held in by_part(files).items():
            self._write(part, parts.without(self._read(part), [file.path for file in held]))

    def expect(self, files: Iterable[IndexedFile]) -> None:
        """Name the indexed files whose rows `put` may replace."""
        self._homes |= {file.path: file.part for file in files}

    def put(self, rows: pa.Table) -> None:
        """Store all the rows of some files, each either new or expected."""
        self._unsaved.append(rows)
        self._unsaved_rows += len(rows)
        if time.monotonic() - self._saved_at > SAVE_SECONDS or self._unsaved_rows >= parts.PART_ROWS:
            self.save()

    def save(self) -> None:
        # Taken first: were a save interrupted just after its rename, another would double the rows.
        unsaved, self._unsaved, self._unsaved_rows = self._unsaved, [], 0
        rows, open_part = pa.concat_tables([parts.SCHEMA.empty_table(), *unsaved]), self._open_part()
        bound: dict[str, list[str]] = {}
        for path in rows["path"].unique().to_pylist():
            bound.setdefault(self._homes.get(path, open_part), []).append(path)
        for part, paths in bound.items():
            earlier = [parts.without(self._read(part), paths)] if part in self._row_counts else []
            self._write(part, pa.concat_tables([*earlier, parts.only(rows, paths)]).combine_chunks())
        self._saved_at = time.monotonic()

    def _open_part(self) -> str:
        names = (f"part-{number:05}.parquet" for number in itertools.count())
        return next(name for name in names if self._row_counts.get(name, 0) < parts.PART_ROWS)

    def _read(self, part: str) -> pa.Table:
        return parts.read(self._folder / part).rows

    def _write(self, part: str, rows: pa.Table) -> None:
        parts.write(self._folder / part, rows, self._recipe)
        self._row_counts[part] = len(rows)


def by_part(files: Iterable[IndexedFile]) -> dict[str, list[IndexedFile]]:
    groups: dict[str, list[IndexedFile]] = {}
    for file in files:
        groups.setdefault(file.part, []).append(file)
    return groups
