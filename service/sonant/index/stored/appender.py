"""Writing at the end of a file in whole huge pages."""

import os
from typing import IO

ALIGNMENT_BYTES = 4096
_HUGE_PAGE_BYTES = 2 * 1024 * 1024


class Appender:
    """Linux caches a huge page that one call wrote as a unit, and a process maps that at next to no cost."""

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
        self.add(bytes(-self._end % ALIGNMENT_BYTES))
        return self._end

    def flush(self) -> None:
        self._file.write(self._held)
        self._file.flush()
        self._held.clear()
