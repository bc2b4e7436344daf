"""Keeps a race's timed runs and the users' requests apart, since each would slow the other."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

PATIENCE_SECONDS = 2  # after this, either side goes ahead


class Traffic:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._requests = 0
        self._timing = False

    @contextmanager
    def request(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._timing, PATIENCE_SECONDS)
            self._requests += 1
        try:
            yield
        finally:
            with self._changed:
                self._requests -= 1
                self._changed.notify_all()

    @contextmanager
    def quiet(self) -> Iterator[None]:
        """Waits for a lull. Failing that, it holds new requests back while those in hand finish."""
        with self._changed:
            self._changed.wait_for(lambda: not self._requests, PATIENCE_SECONDS)
            self._timing = True
            self._changed.wait_for(lambda: not self._requests, PATIENCE_SECONDS)
        try:
            yield
        finally:
            with self._changed:
                self._timing = False
                self._changed.notify_all()
