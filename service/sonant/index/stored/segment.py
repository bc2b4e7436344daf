"""One part of an index as plain arrays, which are used where they lie in the search copy.

Its files are in the order of their paths, and each file's windows in the order of time.
"""

import bisect
import mmap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from sonant.index.stored.appender import Appender
from sonant.index.stored.codes import quantize
from sonant.index.stored.identity import IndexedFile, Stamp
from sonant.sound.results import DIMENSIONS

_OF_ROWS = {
    "vectors": np.dtype(("f4", DIMENSIONS)),
    "codes": np.dtype(("i1", DIMENSIONS)),
    "scales": np.dtype(("f4", 2)),
    "start": np.dtype("f8"),
    "end": np.dtype("f8"),
}
# After these come the paths, each ended by a NUL.
_OF_FILES = {
    "content": np.dtype("u8"),  # the same for identical files
    "first_row": np.dtype("i8"),
    "windows": np.dtype("i8"),
    "path_start": np.dtype("i8"),
    "path_end": np.dtype("i8"),
    "size": np.dtype("i8"),
    "mtime_ns": np.dtype("i8"),
    "ctime_ns": np.dtype("i8"),
    "duration": np.dtype("f8"),
    "lost_seconds": np.dtype("f8"),
    "digest": np.dtype("S32"),
    "has_digest": np.dtype("?"),
}
_BLOCK_ROWS = 256  # so that quantizing stays in the processor's cache


@dataclass(frozen=True)
class Entry:
    """A segment, as the copy's table of contents describes it."""

    part: str
    size: int
    mtime_ns: int
    format: int
    model: str
    hop: float
    rows: int
    files: int
    offset: int
    length: int
    checksum: int
    """Of the files' columns and paths, on which an update relies."""


class Segment:
    def __init__(self, data: mmap.mmap, entry: Entry) -> None:
        self.data = data
        self.entry = entry
        self._columns: dict[str, NDArray[Any]] = {}

    @cached_property
    def offsets(self) -> dict[str, int]:
        """Where in the copy each column begins, and the paths."""
        offsets, offset = {}, self.entry.offset
        for columns, count in (_OF_ROWS, self.entry.rows), (_OF_FILES, self.entry.files):
            for name, dtype in columns.items():
                offsets[name] = offset
                offset += count * dtype.itemsize
        return offsets | {"paths": offset}

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._columns:
            of_rows = name in _OF_ROWS
            dtype = _OF_ROWS[name] if of_rows else _OF_FILES[name]
            count = self.entry.rows if of_rows else self.entry.files
            self._columns[name] = np.frombuffer(self.data, dtype, count, self.offsets[name])
        return self._columns[name]

    def bytes_from(self, name: str) -> memoryview:
        """From the start of a column to the end of the segment."""
        return memoryview(self.data)[self.offsets[name] : self.entry.offset + self.entry.length]

    def is_intact(self) -> bool:
        return xxhash.xxh3_64_intdigest(self.bytes_from("content")) == self.entry.checksum

    def path(self, file: int) -> str:
        first = self.offsets["paths"]
        return self.data[first + self["path_start"][file] : first + self["path_end"][file]].decode()

    def file_of(self, row: int) -> int:
        return int(self["first_row"].searchsorted(row, "right")) - 1

    def rows_of(self, file: int) -> slice:
        first = int(self["first_row"][file])
        return slice(first, first + int(self["windows"][file]))

    def find(self, path: str) -> list[int]:
        """The file with just that path, if it is here."""
        place = self._place(path)
        return [place] if place < self.entry.files and self.path(place) == path else []

    def under(self, folder: str) -> NDArray[np.intp]:
        """The files in a folder at any depth, or the one file of that name."""
        stem = folder.rstrip("/")
        inside = np.arange(self._place(stem + "/"), self._place(stem + "0"))  # "0" follows "/"
        return np.concatenate([np.array(self.find(folder), np.intp), inside])

    def folders(self, folder: str) -> Iterator[str]:
        """The folders directly inside a folder."""
        stem = folder.rstrip("/") + "/"
        file, end = self._place(stem), self._place(stem[:-1] + "0")
        while file < end:
            name, is_folder, _ = self.path(file)[len(stem) :].partition("/")
            if is_folder:
                yield stem + name
            file = self._place(f"{stem}{name}0") if is_folder else file + 1

    def stamps(self, numbers: NDArray[np.intp]) -> tuple[list[str], list[tuple[int, ...]]]:
        """The files' paths, and their stamps. For many files this is far quicker than `files`."""
        paths = str(self.bytes_from("paths"), "utf-8").split("\0")
        stamps = zip(*(self[name][numbers].tolist() for name in Stamp._fields), strict=True)
        return [paths[number] for number in numbers.tolist()], list(stamps)

    def files(self, numbers: NDArray[np.intp] | list[int]) -> list[IndexedFile]:
        names = ("path_start", "path_end", *Stamp._fields, "digest", "windows")
        columns = zip(*(self[name][numbers].tolist() for name in names), strict=True)
        paths, part = self.bytes_from("paths"), self.entry.part
        return [
            IndexedFile(str(paths[start:end], "utf-8"), size, mtime, ctime, digest.decode(), rows, part)
            for start, end, size, mtime, ctime, digest, rows in columns
        ]

    def _place(self, path: str) -> int:
        if not self.entry.files or path <= self._ends[0]:
            return 0
        if path > self._ends[1]:
            return self.entry.files
        return bisect.bisect_left(range(self.entry.files), path, key=self.path)

    @cached_property
    def _ends(self) -> tuple[str, str]:
        return self.path(0), self.path(-1)


def content_keys(digests: Iterable[str]) -> NDArray[np.uint64]:
    return np.array([int(digest[:16], 16) for digest in digests], np.uint64)


def append_segment(copy: Appender, source: Path, stamp: tuple[int, int]) -> Entry:
    """Write a part at the end of a search copy."""
    from sonant.index.stored import parts

    rows, recipe, version = parts.read(source)
    rows = rows.sort_by([("path", "ascending"), ("start", "ascending")])
    vectors = parts.vectors_of(rows)
    blocks = [quantize(vectors[first : first + _BLOCK_ROWS]) for first in range(0, len(rows), _BLOCK_ROWS)]
    count, table = _file_table(rows, vectors)
    offset = copy.align()
    copy.add(vectors.data)
    for arrays in *zip(*blocks, strict=True), [rows[name].to_numpy() for name in ("start", "end")]:
        for array in arrays:
            copy.add(array.data)
    copy.add(table)
    length = len(rows) * sum(dtype.itemsize for dtype in _OF_ROWS.values()) + len(table)
    place = offset, length, xxhash.xxh3_64_intdigest(table)
    return Entry(source.name, *stamp, version, recipe.model, recipe.hop, len(rows), count, *place)


def _file_table(rows: Any, vectors: NDArray[np.float32]) -> tuple[int, bytes]:
    counted = rows["path"].value_counts()
    paths = [path.encode() + b"\0" for path in counted.field("values").to_pylist()]
    windows, lengths = counted.field("counts").to_numpy(), np.array(list(map(len, paths)), np.int64)
    firsts = windows.cumsum() - windows
    files = rows.drop_columns("embedding").take(firsts)
    digests = files["digest"].fill_null("").to_pylist()
    columns = {
        # Format 1 has no digests, but there too identical files have identical vectors.
        "content": content_keys(
            digest or xxhash.xxh3_64_hexdigest(vectors[first : first + count].data)
            for digest, first, count in zip(digests, firsts, windows, strict=True)
        ),
        "first_row": firsts,
        "windows": windows,
        "path_start": lengths.cumsum() - lengths,
        "path_end": lengths.cumsum() - 1,
        "size": files["size"].to_numpy(),
        "mtime_ns": files["mtime_ns"].to_numpy(),
        "ctime_ns": files["ctime_ns"].fill_null(0).to_numpy(),
        "duration": rows["end"].to_numpy()[firsts + windows - 1],
        "lost_seconds": files["lost_seconds"].fill_null(0).to_numpy(),
        "digest": digests,
        "has_digest": list(map(bool, digests)),
    }
    arrays = [np.asarray(columns[name], dtype).tobytes() for name, dtype in _OF_FILES.items()]
    return len(paths), b"".join([*arrays, *paths])
