"""A process in which Core ML runs, since it holds the GIL and can crash."""

from __future__ import annotations

import threading
from typing import Any

from sonant_models.child import Child
from sonant_models.coreml.devices import DeviceOption
from sonant_models.errors import StoreError

OPEN_TIMEOUT_SECONDS = 600  # the Neural Engine compiles a package the first time that it is opened
PREDICT_TIMEOUT_SECONDS = 60


class WorkerFailed(StoreError):
    """A call to a worker failed.

    The message completes a sentence about the worker. `culprit` is the package and device option that Core ML
    was running, if any.
    """

    def __init__(self, what_happened: str, culprit: tuple[str, DeviceOption] | None) -> None:
        super().__init__(what_happened)
        self.culprit = culprit


class Worker:
    """A child process that runs the functions of `jobs`, one call at a time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: Child | None = None

    @property
    def alive(self) -> bool:
        return bool(self._child and self._child.alive)

    def prepare(self, job: str, *arguments: Any) -> Any:
        """Run a slow job, such as compiling or loading, and start the process first if needed."""
        with self._lock:
            if not self.alive:
                self._child = Child()
            return self._call(job, arguments, OPEN_TIMEOUT_SECONDS)

    def predict(self, job: str, *arguments: Any) -> Any:
        """Run a prediction on the models that `prepare` has loaded."""
        with self._lock:
            return self._call(job, arguments, PREDICT_TIMEOUT_SECONDS)

    def close(self) -> None:
        with self._lock:
            if self._child:
                self._child.close()

    def _call(self, job: str, arguments: tuple[Any, ...], seconds: float) -> Any:
        if not (self._child and self._child.alive):
            raise WorkerFailed("had ended", None)
        busy: list[tuple[str, DeviceOption] | None] = [None]
        try:
            function = f"sonant_models.coreml.jobs:{job}"
            return self._child.call(function, *arguments, timeout_seconds=seconds, listener=busy.append)
        except StoreError as error:
            raise WorkerFailed(str(error), busy[-1]) from error
