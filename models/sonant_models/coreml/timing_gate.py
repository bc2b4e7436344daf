"""Keeps a race's timed runs and the users' requests apart, since each would slow the other."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

MAX_WAIT_SECONDS = 2  # after this, either side goes ahead


class TimingGate:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._requests = 0
        self._timing = False

    @contextmanager
    def request(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._timing, MAX_WAIT_SECONDS)
            self._requests += 1
        try:
            yield
        finally:
            with self._changed:
                self._requests -= 1
                self._changed.notify_all()

    @contextmanager
    def timed_run(self) -> Iterator[None]:
        """Wait until no request is running, and hold new requests back during the timed run."""
        with self._changed:
            self._changed.wait_for(lambda: not self._requests, MAX_WAIT_SECONDS)
            self._timing = True
            self._changed.wait_for(lambda: not self._requests, MAX_WAIT_SECONDS)
        try:
            yield
        finally:
            with self._changed:
                self._timing = False
                self._changed.notify_all()
