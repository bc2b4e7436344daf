"""An index at one moment. It stays as it is, whatever is written later."""

import os
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant.index.stored.identity import IndexedFile, Stamp
from sonant.index.stored.recipe import Recipe
from sonant.index.stored.segment import Segment, content_keys


class Snapshot:
    def __init__(self, segments: Sequence[Segment]) -> None:
        self.segments = segments
        entries = [segment.entry for segment in segments]
        self.signature = {entry.part: Stamp(entry.size, entry.mtime_ns) for entry in entries}
        self.row_counts = {entry.part: entry.rows for entry in entries}
        self.recipe = Recipe(entries[0].model, entries[0].hop)
        self.format = min(entry.format for entry in entries)

    @cached_property
    def folder(self) -> str | None:
        """The deepest folder that has all the files."""
        ends = [each.path(file) for each in self.segments if each.entry.files for file in (0, -1)]
        return (
            os.path.commonpath([PurePath(path).parent for path in (min(ends), max(ends))]) if ends else None
        )

    def column(self, name: str) -> NDArray[Any]:
        return np.concatenate([segment[name] for segment in self.segments])

    def where(self, chosen: NDArray[np.bool_]) -> Iterator[tuple[Segment, NDArray[np.intp]]]:
        """The files for which a condition on `column` holds, as their numbers in each segment."""
        numbers = np.flatnonzero(chosen)
        firsts = np.cumsum([0, *(segment.entry.files for segment in self.segments)])
        cuts = numbers.searchsorted(firsts)
        for place in np.flatnonzero(np.diff(cuts)).tolist():
            yield self.segments[place], numbers[cuts[place] : cuts[place + 1]] - firsts[place]

    def find(self, path: str) -> IndexedFile | None:
        return next((each.files(found)[0] for each in self.segments if (found := each.find(path))), None)

    def under(self, folder: str) -> list[IndexedFile]:
        found = ((segment, segment.under(folder)) for segment in self.segments)
        return [file for segment, numbers in found if len(numbers) for file in segment.files(numbers)]

    def with_digests(self, digests: Collection[str]) -> list[IndexedFile]:
        alike = self._files(np.isin(self.column("content"), content_keys(digests)))
        return [file for file in alike if file.digest in digests]

    def without_digests(self) -> list[IndexedFile]:
        return self._files(self.column("digest") == b"")

    def _files(self, chosen: NDArray[np.bool_]) -> list[IndexedFile]:
        return [file for segment, numbers in self.where(chosen) for file in segment.files(numbers)]
