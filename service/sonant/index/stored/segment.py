"""One part of an index as plain arrays, which are used where they lie in the search copy.

Its files are in the order of their paths, and each file's windows in the order of time.
"""

import bisect
import itertools
import json
import mmap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from sonant.index.stored.files import LibraryFile, Sentence, Stamp
from sonant.sound.results import DIMENSIONS, Vector

_OF_ROWS = {
    "vectors": np.dtype(("f4", DIMENSIONS)),
    "codes": np.dtype(("i1", DIMENSIONS)),
    "scales": np.dtype(("f4", 2)),
    "start": np.dtype("f8"),
    "end": np.dtype("f8"),
}
# Between the two come the tags and the speech, as JSON. After these come the paths, each ended by a NUL.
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
    "lost_seconds": np.dtype("f8"),  # NaN where it is not known
    "digest": np.dtype("S32"),
    "has_tags": np.dtype("?"),  # whether they have been read, even if there were none
    "has_speech": np.dtype("?"),  # the same for spoken words
}
_BLOCK_ROWS = 256  # so that quantizing stays in the processor's cache
_FLOAT32_SLACK = 1e-4


@dataclass(frozen=True)
class SegmentEntry:
    """A segment, as the copy's table of contents describes it."""

    part: str
    size: int
    mtime_ns: int
    format: int
    model: str
    hop: float
    rows: int
    files: int
    text_bytes: int
    offset: int
    length: int
    checksum: int
    """It covers the files' columns and paths, on which an update relies."""


class Segment:
    def __init__(self, data: mmap.mmap, entry: SegmentEntry) -> None:
        self.data = data
        self.entry = entry
        self._columns: dict[str, NDArray[Any]] = {}

    @cached_property
    def offsets(self) -> dict[str, int]:
        """Where in the copy each column begins, and the paths."""
        offsets, offset = {}, self.entry.offset
        texts = {"texts": np.dtype("u1")}, self.entry.text_bytes
        for columns, count in (_OF_ROWS, self.entry.rows), texts, (_OF_FILES, self.entry.files):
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

    def texts(self) -> tuple[list[str], list[list[Sentence]]]:
        """The tags of each file, and its sentences."""
        tags, speech = json.loads(self.data[self.offsets["texts"] : self.offsets["content"]])
        return tags, speech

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
        paths = str(self.bytes_from("paths"), "utf-8").split("\0") if len(numbers) else []
        stamps = zip(*(self[name][numbers].tolist() for name in Stamp._fields), strict=True)
        return [paths[number] for number in numbers.tolist()], list(stamps)

    def files(self, numbers: NDArray[np.intp] | list[int]) -> list[LibraryFile]:
        names = ("path_start", "path_end", *Stamp._fields, "digest", "windows")
        columns = zip(*(self[name][numbers].tolist() for name in names), strict=True) if len(numbers) else ()
        paths, part = self.bytes_from("paths"), self.entry.part
        return [
            LibraryFile(
                str(paths[start:end], "utf-8"), Stamp(size, mtime, ctime), digest.decode(), part, rows
            )
            for start, end, size, mtime, ctime, digest, rows in columns
        ]

    def _place(self, path: str) -> int:
        if not self.entry.files or path <= self.first_and_last[0]:
            return 0
        if path > self.first_and_last[1]:
            return self.entry.files
        return bisect.bisect_left(range(self.entry.files), path, key=self.path)

    @cached_property
    def first_and_last(self) -> tuple[str, str]:
        return self.path(0), self.path(-1)


def content_keys(digests: Iterable[str]) -> NDArray[np.uint64]:
    return np.frombuffer(bytes.fromhex("".join([digest[:16] for digest in digests])), np.uint64)


def build_segment(part: Path, stamp: tuple[int, int], offset: int) -> tuple[SegmentEntry, list[NDArray[Any]]]:
    """The segment of a part, as the arrays to write one after another at an offset in the search copy."""
    from sonant.index.stored import parts

    rows, config, version = parts.read(part)
    start, end, vectors, files = parts.by_file(rows)
    blocks = [_quantize(vectors[first : first + _BLOCK_ROWS]) for first in range(0, len(rows), _BLOCK_ROWS)]
    table = _file_table(files, end, vectors)
    speech = [sentences or [] for sentences in files["speech"].to_pylist()]
    texts = json.dumps([files["tags"].fill_null("").to_pylist(), speech]).encode()
    texts += b" " * (-len(texts) % 8)  # so that the columns after it are aligned
    arrays: list[NDArray[Any]] = [vectors, *itertools.chain(*zip(*blocks, strict=True)), start, end]
    arrays += [np.frombuffer(texts, np.uint8), table]
    length, checksum = sum(array.nbytes for array in arrays), xxhash.xxh3_64_intdigest(table.data)
    about = *stamp, version, config.model, config.hop, len(rows), len(files), len(texts)
    return SegmentEntry(part.name, *about, offset, length, checksum), arrays


def _quantize(vectors: Vector) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """8-bit codes, each with the size of its step and a bound on how far its score is from the true one."""
    steps = np.abs(vectors).max(axis=1, keepdims=True) / 127
    codes = np.rint(vectors / steps)
    errors = vectors - codes * steps
    bounds = np.sqrt(np.vecdot(errors, errors)) + _FLOAT32_SLACK
    return codes.astype(np.int8), np.column_stack([steps, bounds])


def _file_table(files: Any, end: NDArray[np.float64], vectors: Vector) -> NDArray[np.uint8]:
    """The files' columns and paths as bytes."""
    columns = {name: files[name].to_numpy() for name in ("first_row", "windows", "lost_seconds")}
    columns |= {name: files[name].fill_null(0).to_numpy() for name in Stamp._fields}
    firsts, ends = columns["first_row"], columns["first_row"] + columns["windows"]
    names, digests = files["path"].to_pylist(), files["digest"].fill_null("").to_pylist()
    paths = "\0".join([*names, ""]).encode()
    path_ends = np.flatnonzero(np.frombuffer(paths, np.uint8) == 0)
    columns |= {
        # Where the digest is not known, identical files still have identical vectors.
        "content": content_keys(
            digest or xxhash.xxh3_64_hexdigest(vectors[first:last].data)
            for digest, first, last in zip(digests, firsts.tolist(), ends.tolist(), strict=True)
        ),
        "path_start": np.append(0, path_ends + 1)[:-1],
        "path_end": path_ends,
        "duration": end[ends - 1],
        "digest": digests,
        "has_tags": files["tags"].is_valid().to_numpy(),
        "has_speech": files["speech"].is_valid().to_numpy(),
    }
    arrays = [np.asarray(columns[name], dtype).tobytes() for name, dtype in _OF_FILES.items()]
    return np.frombuffer(b"".join([*arrays, paths]), np.uint8)
