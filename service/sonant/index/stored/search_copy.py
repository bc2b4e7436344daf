"""The memory-mapped copy of an index, kept in step with the Parquet in proportion to what changes.

It is one file: a header that points to a table of contents, and a segment for each part. A part that changes
gets a new segment at the end, then comes a new table, and lastly the header turns to that. So no byte that a
reader uses ever changes, and a kill leaves the earlier copy whole. Much dead space has it rewritten.
"""

import errno
import json
import mmap
import os
import struct
import tempfile
import threading
from dataclasses import replace
from pathlib import Path
from typing import IO

from sonant.errors import NotFound
from sonant.files.atomic import atomic_write, remove_drafts
from sonant.index.stored.folder import (
    SEARCH_COPY,
    EmbeddingConfig,
    PartStamps,
    read_part_stamps,
)
from sonant.index.stored.segment import Segment, SegmentEntry, build_segment
from sonant.index.stored.snapshot import Snapshot

_LAYOUT = b"sonant 8"  # a copy with another layout is rebuilt
_HEADER = struct.Struct("<8sQQ")  # the layout, and the start and end of the table of contents
_MOST_DEAD_SHARE = 0.25
_ALIGNMENT_BYTES = 4096
_HUGE_PAGE_BYTES = 2 * 1024 * 1024


class SearchCopy:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / SEARCH_COPY
        self._snapshot: Snapshot | None = None
        self._lock = threading.Lock()

    def current(self, *, verify: bool = False) -> Snapshot:
        """The index as it is now. With `verify`, what the copy says of the files is checked for damage."""
        with self._lock:
            stamps = self._part_stamps()

            def if_current(snapshot: Snapshot | None) -> Snapshot | None:
                if snapshot is None or snapshot.part_stamps != stamps:
                    return None
                return snapshot if not verify or all(map(Segment.is_intact, snapshot.segments)) else None

            self._snapshot = if_current(self._snapshot) or if_current(self._stored()) or self._refresh(verify)
            return self._snapshot

    def _part_stamps(self) -> PartStamps:
        stamps = read_part_stamps(self._folder)
        if not stamps:
            raise NotFound("There is no index in that folder. Make one with `sonant embed FOLDER -o INDEX`.")
        return stamps

    def _stored(self) -> Snapshot | None:
        try:
            with self._path.open("rb") as file:
                return _open(file)
        except (OSError, ValueError, TypeError, struct.error):
            return None

    def _refresh(self, verify: bool) -> Snapshot:
        """Where the disk is read-only or full, this process makes a copy of its own."""
        home = self._path.parent
        try:
            if os.access(home if home.exists() else self._folder, os.W_OK):
                return self._refresh_stored(verify)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
        with tempfile.TemporaryFile() as private:
            return self._write(private, *self._compare(self._snapshot or self._stored(), verify))

    def _refresh_stored(self, verify: bool) -> Snapshot:
        from filelock import FileLock

        home = self._path.parent
        home.mkdir(exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            stored = self._stored()  # the lock's last holder may have done the work
            stamps, kept = self._compare(stored, verify)
            if stored and len(kept) == len(stamps) == len(stored.segments):
                return stored
            live = sum(segment.entry.length for segment in kept.values())
            if kept and self._path.stat().st_size < live * (1 + _MOST_DEAD_SHARE) and self._is_ours():
                with self._path.open("r+b") as file:
                    return self._write(file, stamps, kept, in_place=True)
            remove_drafts(home)
            with atomic_write(self._path) as file:
                return self._write(file, stamps, kept)

    def _is_ours(self) -> bool:
        """A backup made of hard links shares the file, but not its lock."""
        return os.access(self._path, os.W_OK) and self._path.stat().st_nlink == 1

    def _compare(self, earlier: Snapshot | None, verify: bool) -> tuple[PartStamps, dict[str, Segment]]:
        """The parts' stamps, taken before any is read so that later changes show, and the good segments."""
        stamps, kept = self._part_stamps(), {}
        for segment in earlier.segments if earlier else ():
            entry = segment.entry
            if stamps.get(entry.part) == (entry.size, entry.mtime_ns) and (not verify or segment.is_intact()):
                kept[entry.part] = segment
        return stamps, kept

    def _write(
        self, file: IO[bytes], stamps: PartStamps, kept: dict[str, Segment], in_place: bool = False
    ) -> Snapshot:
        copy = _Appender(file)
        if not in_place:
            copy.add(bytes(_HEADER.size))
        entries: list[SegmentEntry] = []
        for part, stamp in stamps.items():
            if part not in kept:
                entry, arrays = build_segment(self._folder / part, stamp, copy.align())
                entries.append(entry)
                for array in arrays:
                    copy.add(array.data)
            elif in_place:
                entries.append(kept[part].entry)
            else:
                entries.append(replace(kept[part].entry, offset=copy.align()))
                copy.add(kept[part].bytes_from("vectors"))
            EmbeddingConfig(entries[0].model, entries[0].hop).check_model(entries[-1].model)
        start, contents = copy.align(), json.dumps([vars(entry) for entry in entries]).encode()
        copy.add(contents)
        copy.flush()
        if in_place:
            os.fsync(file.fileno())
        os.pwrite(file.fileno(), _HEADER.pack(_LAYOUT, start, start + len(contents)), 0)
        return _open(file)


class _Appender:
    """Writes in whole huge pages. Linux caches each as a unit, which a process maps at next to no cost."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._held = bytearray()
        self._end = file.seek(0, os.SEEK_END)

    def add(self, data: bytes | memoryview) -> None:
        rest = memoryview(data).cast("B") if len(data) else b""
        while rest:
            room = _HUGE_PAGE_BYTES - self._end % _HUGE_PAGE_BYTES
            piece, rest = rest[:room], rest[room:]
            self._held += piece
            self._end += len(piece)
            if len(piece) == room:
                self.flush()

    def align(self) -> int:
        """Pad to where a segment may begin, and give that place."""
        self.add(bytes(-self._end % _ALIGNMENT_BYTES))
        return self._end

    def flush(self) -> None:
        self._file.write(self._held)
        self._file.flush()
        self._held.clear()


def _open(file: IO[bytes]) -> Snapshot:
    data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    layout, start, end = _HEADER.unpack_from(data)
    if layout != _LAYOUT:
        raise ValueError("Another release wrote this copy.")
    return Snapshot([Segment(data, SegmentEntry(**entry)) for entry in json.loads(data[start:end])])
