"""A memory-mapped copy of an index, for searching. It is rebuilt from the Parquet whenever that changes.

The file holds the vectors, their 8-bit codes, the codes' scales, a record for each row, the paths, and
lastly a JSON description with its length. Opening it reads only that description.
"""

import json
import mmap
import os
import tempfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from sonant.errors import NotFound
from sonant.files import atomic_write
from sonant.index.layout import SEARCH_FOLDER, Hit, Stamp, part_paths, remove_drafts
from sonant.index.nearest import CODE_SCALES, nearest, quantize
from sonant.sound.results import DIMENSIONS, Vector

_LAYOUT_VERSION = 1
_RECORD = np.dtype([("start", "f8"), ("end", "f8"), ("size", "i8"), ("mtime_ns", "i8"), ("path_at", "i8")])
_LENGTH_BYTES = 8
_BLOCK_ROWS = 4096


def signature(folder: Path) -> list[Any]:
    """Changes whenever a part does."""
    stamps = [[part.name, *Stamp.of(part.stat())] for part in part_paths(folder)]
    if not stamps:
        raise NotFound("There is no index in that folder. Make one with `sonant embed FOLDER -o INDEX`.")
    return [_LAYOUT_VERSION, *stamps]


class Snapshot:
    def __init__(self, file: IO[bytes]) -> None:
        self._map = data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        length = int.from_bytes(data[-_LENGTH_BYTES:], "little")
        about = json.loads(data[-_LENGTH_BYTES - length : -_LENGTH_BYTES])
        self.signature: list[Any] = about["signature"]
        self.model: str = about["model"]
        self.rows: int = about["rows"]
        offset = 0
        arrays: list[NDArray[Any]] = []
        for dtype in (np.dtype(("f4", DIMENSIONS)), np.dtype(("i1", DIMENSIONS)), CODE_SCALES, _RECORD):
            arrays.append(np.frombuffer(data, dtype, self.rows, offset))
            offset += arrays[-1].nbytes
        self._vectors, self._codes, self._scales, self._records = arrays
        self._paths_at = offset

    def nearest(self, query: Vector, limit: int) -> list[Hit]:
        rows, scores = nearest(self._vectors, self._codes, self._scales, query, limit)
        return [
            Hit(self._path(path_at), start, end, score)
            for (start, end, _, _, path_at), score in zip(
                self._records[rows].tolist(), scores.tolist(), strict=True
            )
        ]

    def stamp(self, path: str) -> Stamp | None:
        """How a file was when it was indexed, if it was."""
        found = self._map.find(b"\0%b\0" % path.encode(errors="replace"), self._paths_at)
        rows = np.flatnonzero(self._records["path_at"] == found + 1 - self._paths_at)
        if found < 0 or not len(rows) or self._path(found + 1 - self._paths_at) != path:
            return None
        return Stamp(*self._records[list(Stamp._fields)][rows[0]].tolist())

    def _path(self, path_at: int) -> str:
        first = self._paths_at + path_at
        return self._map[first : self._map.find(b"\0", first)].decode()


def open_snapshot(folder: Path) -> Snapshot:
    """The index's copy, rebuilt first if it is missing, damaged or out of date."""
    path = folder / SEARCH_FOLDER / "vectors.bin"
    if snapshot := _load(path, signature(folder)):
        return snapshot
    if not os.access(path.parent if path.parent.exists() else folder, os.W_OK):
        with tempfile.TemporaryFile() as private:
            return _build(folder, private)
    from filelock import FileLock

    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if snapshot := _load(path, signature(folder)):  # the lock's last holder may have built it
            return snapshot
        remove_drafts(path.parent)
        with atomic_write(path) as file:
            return _build(folder, file)


def _load(path: Path, wanted: list[Any]) -> Snapshot | None:
    try:
        with path.open("rb") as file:
            snapshot = Snapshot(file)
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return snapshot if snapshot.signature == wanted else None


def _build(folder: Path, file: IO[bytes]) -> Snapshot:
    from sonant.index import parts

    about: dict[str, Any] = {"signature": signature(folder), "rows": 0}  # first, so that later changes show
    records, paths = [], bytearray(b"\0")
    for recipe, rows in parts.read_all(part_paths(folder)):
        about["model"] = recipe.model
        about["rows"] += len(rows)
        file.write(parts.vectors_of(rows).tobytes())
        record = np.empty(len(rows), _RECORD)
        for name in ("start", "end", *Stamp._fields):
            record[name] = rows[name].to_numpy()
        names, places = rows["path"].to_pylist(), {}
        for name in dict.fromkeys(names):
            places[name] = len(paths)
            paths += name.encode() + b"\0"
        record["path_at"] = [places[name] for name in names]
        records.append(record)

    file.flush()
    scales = []
    for first in range(0, about["rows"], _BLOCK_ROWS):  # read back, so that memory holds only a block
        count = min(_BLOCK_ROWS, about["rows"] - first)
        block = os.pread(file.fileno(), count * DIMENSIONS * 4, first * DIMENSIONS * 4)
        codes, scale = quantize(np.frombuffer(block, np.float32).reshape(count, DIMENSIONS))
        file.write(codes.tobytes())
        scales.append(scale)
    for array in [*scales, *records]:
        file.write(array.tobytes())
    description = json.dumps(about).encode()
    file.write(paths + description + len(description).to_bytes(_LENGTH_BYTES, "little"))
    file.flush()
    return Snapshot(file)
