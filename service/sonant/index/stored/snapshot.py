"""An index at one moment. It stays as it is, whatever is written later."""

import mmap
import os
import threading
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant.index.stored.identity import IndexedFile
from sonant.index.stored.recipe import Recipe
from sonant.index.stored.segment import Segment, content_keys


class Snapshot:
    def __init__(self, segments: Sequence[Segment]) -> None:
        self.segments = segments
        entries = [segment.entry for segment in segments]
        self.signature = {entry.part: (entry.size, entry.mtime_ns) for entry in entries}
        self.row_counts = {entry.part: entry.rows for entry in entries}
        self.recipe = Recipe(entries[0].model, entries[0].hop)
        self.format = min(entry.format for entry in entries)
        self._is_prefetched = False

    def prefetch(self) -> None:
        """Have another core map the codes, or read them from disk, while the caller loads the model."""
        if not self._is_prefetched:
            self._is_prefetched = True
            spans = [(each.offsets["codes"], each.offsets["scales"]) for each in self.segments]
            pages = np.concatenate([np.arange(*span, mmap.PAGESIZE) for span in spans])
            copy = np.frombuffer(self.segments[0].data, np.uint8)
            threading.Thread(target=copy.take, args=[pages], name="sonant-prefetch", daemon=True).start()

    @cached_property
    def folder(self) -> str | None:
        """The deepest folder that has all the files."""
        ends = [each.path(file) for each in self.segments if each.entry.files for file in (0, -1)]
        return (
            os.path.commonpath([PurePath(path).parent for path in (min(ends), max(ends))]) if ends else None
        )

    def folders(self, under: str | None, limit: int) -> list[str]:
        found = [under or self.folder or "/"]
        level = found[:]
        while level and len(found) <= limit:
            level = sorted(
                {inner for each in self.segments for outer in level for inner in each.folders(outer)}
            )
            found += level
        return found[1 : limit + 1]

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
        return [file for segment, numbers in self._under(folder) for file in segment.files(numbers)]

    def stamps_under(self, folder: str) -> Iterator[tuple[list[str], list[tuple[int, ...]]]]:
        return (segment.stamps(numbers) for segment, numbers in self._under(folder))

    def with_digests(self, digests: Collection[str]) -> list[IndexedFile]:
        alike = self._files(np.isin(self.column("content"), content_keys(digests)))
        return [file for file in alike if file.digest in digests]

    def without_digests(self) -> list[IndexedFile]:
        return self._files(~self.column("has_digest"))

    def _under(self, folder: str) -> Iterator[tuple[Segment, NDArray[np.intp]]]:
        return ((segment, numbers) for segment in self.segments if len(numbers := segment.under(folder)))

    def _files(self, chosen: NDArray[np.bool_]) -> list[IndexedFile]:
        return [file for segment, numbers in self.where(chosen) for file in segment.files(numbers)]
