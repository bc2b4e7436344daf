"""A process in which Core ML runs, since it holds the GIL and can crash."""

from __future__ import annotations

import threading
from typing import Any

from sonant_models.child import Child
from sonant_models.coreml.devices import Entrant
from sonant_models.errors import StoreError

OPEN_TIMEOUT_SECONDS = 600  # the Neural Engine compiles a package the first time that it is opened
PREDICT_TIMEOUT_SECONDS = 60


class WorkerFailed(StoreError):
    """The message has no subject. `culprit` is the package and entrant that Core ML was busy with, if any."""

    def __init__(self, what_happened: str, culprit: tuple[str, Entrant] | None) -> None:
        super().__init__(what_happened)
        self.culprit = culprit


class Worker:
    """One call at a time, to a function of `jobs`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: Child | None = None

    @property
    def alive(self) -> bool:
        return bool(self._child and self._child.alive)

    def prepare(self, job: str, *arguments: Any) -> Any:
        """A call that may be slow. It starts the process, if there is none."""
        with self._lock:
            if not self.alive:
                self._child = Child()
            return self._call(job, arguments, OPEN_TIMEOUT_SECONDS)

    def predict(self, job: str, *arguments: Any) -> Any:
        """A call that needs what `prepare` has opened."""
        with self._lock:
            return self._call(job, arguments, PREDICT_TIMEOUT_SECONDS)

    def close(self) -> None:
        with self._lock:
            if self._child:
                self._child.close()

    def _call(self, job: str, arguments: tuple[Any, ...], seconds: float) -> Any:
        if not (self._child and self._child.alive):
            raise WorkerFailed("had ended", None)
        busy: list[tuple[str, Entrant] | None] = [None]
        try:
            function = f"sonant_models.coreml.jobs:{job}"
            return self._child.call(function, *arguments, timeout_seconds=seconds, listener=busy.append)
        except StoreError as error:
            raise WorkerFailed(str(error), busy[-1]) from error
