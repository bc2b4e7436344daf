"""The disk that requests' temporary files may take, all together."""

import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sonant import limits
from sonant.errors import LimitExceeded, Unavailable

IN_MEMORY_BYTES = limits.MIB  # a smaller file never reaches the disk
_DISK_CHECK_BYTES = 8 * limits.MIB

Grow = Callable[[int], None]


class TempSpace:
    """Counts the bytes in all requests' temporary files, and refuses more than fits. It is thread-safe."""

    def __init__(self, total_mib: int) -> None:
        self._total_mib = total_mib
        self._taken_bytes = 0
        self._lock = threading.Lock()

    def check(self, size: int, already_held: int = 0) -> None:
        """Raise unless a file could grow to `size` bytes now."""
        more, total = size - already_held, self._total_mib * limits.MIB
        if size <= IN_MEMORY_BYTES:
            return
        if size > total:
            raise LimitExceeded(
                f"The request needs more than the server's {self._total_mib} MiB of temporary space. "
                "Send it in parts, or raise SONANT_TEMP_MIB."
            )
        if self._taken_bytes + more > total:
            raise Unavailable("Other requests fill the server's temporary space. Try again in a moment.")
        # Asking is a system call on the event loop, so it is done only every few MiB.
        is_due = (
            already_held <= IN_MEMORY_BYTES or size // _DISK_CHECK_BYTES > already_held // _DISK_CHECK_BYTES
        )
        if is_due and shutil.disk_usage(tempfile.gettempdir()).free - more < limits.MIN_FREE_DISK_BYTES:
            raise Unavailable(
                "The server's disk has no room for this request. Free some, or set TMPDIR to a larger one."
            )

    @contextmanager
    def claim(self) -> Iterator[Grow]:
        """Gives a function to call with a file's size as it grows. The space is given back at the end."""
        held = 0

        def grow(size: int) -> None:
            nonlocal held
            with self._lock:
                self.check(size, held)
                self._taken_bytes += size - held
                held = size

        try:
            yield grow
        finally:
            with self._lock:
                self._taken_bytes -= held
