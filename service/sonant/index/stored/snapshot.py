"""An index at one moment. It stays as it is, whatever is written later."""

import mmap
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sonant.index.stored.files import LibraryFile
from sonant.index.stored.folder import EmbeddingConfig
from sonant.index.stored.segment import Segment, content_keys


class Snapshot:
    def __init__(self, segments: Sequence[Segment]) -> None:
        self.segments = segments
        entries = [segment.entry for segment in segments]
        self.part_stamps = {entry.part: (entry.size, entry.mtime_ns) for entry in entries}
        self.config = EmbeddingConfig(entries[0].model, entries[0].hop)
        self.first_files = np.cumsum([0, *(entry.files for entry in entries)])
        """Files are numbered through all the segments. This is where each begins, and where the last ends."""
        self._columns: dict[str, NDArray[Any]] = {}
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
        """The top of the library: the deepest folder that has all the files."""
        ends = [path for each in self.segments if each.entry.files for path in each.first_and_last]
        return os.path.commonpath([PurePath(pick(ends)).parent for pick in (min, max)]) if ends else None

    def column(self, name: str) -> NDArray[Any]:
        if name not in self._columns:
            column = np.concatenate([segment[name] for segment in self.segments])
            column.flags.writeable = False
            self._columns[name] = column
        return self._columns[name]

    def place_of(self, file: int) -> tuple[int, int]:
        """The place of a file's segment, and its number there."""
        place = int(self.first_files.searchsorted(file, "right")) - 1
        return place, file - int(self.first_files[place])

    def path(self, file: int) -> str:
        place, number = self.place_of(file)
        return self.segments[place].path(number)

    def where(self, chosen: NDArray[np.bool_]) -> Iterator[tuple[Segment, NDArray[np.intp]]]:
        """The files for which a condition on `column` holds, as their numbers in each segment."""
        numbers, firsts = np.flatnonzero(chosen), self.first_files
        cuts = numbers.searchsorted(firsts)
        for place in np.flatnonzero(np.diff(cuts)).tolist():
            yield self.segments[place], numbers[cuts[place] : cuts[place + 1]] - firsts[place]

    def files(self, chosen: NDArray[np.bool_]) -> list[LibraryFile]:
        return [file for segment, numbers in self.where(chosen) for file in segment.files(numbers)]

    def under(self, folder: str) -> list[LibraryFile]:
        return [file for segment in self.segments for file in segment.files(segment.under(folder))]

    def with_digests(self, digests: Iterable[str]) -> list[LibraryFile]:
        wanted = set(digests) - {""}
        alike = self.files(np.isin(self.column("content"), content_keys(wanted)))
        return [file for file in alike if file.digest in wanted]
