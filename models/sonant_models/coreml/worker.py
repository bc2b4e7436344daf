"""The process in which Core ML runs, started again whenever it has died."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import Any

from sonant_models.child import Child
from sonant_models.coreml.devices import COMPUTE_UNITS
from sonant_models.package import Arrays

OPEN_TIMEOUT_SECONDS = 600  # the Neural Engine compiles a package the first time that it is opened
PREDICT_TIMEOUT_SECONDS = 120


class Worker:
    """One call at a time. A call that fails raises a StoreError whose message follows "Core ML"."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: Child | None = None

    def compile(self, package: Path, destination: Path) -> None:
        with self._lock:
            self._call("compile_package", OPEN_TIMEOUT_SECONDS, package, destination)

    def predict(self, compiled: Path, device: str, inputs: Arrays) -> Arrays:
        with self._lock:
            self._call("open_model", OPEN_TIMEOUT_SECONDS, compiled, COMPUTE_UNITS[device])
            outputs: Arrays = self._call(
                "predict", PREDICT_TIMEOUT_SECONDS, compiled, COMPUTE_UNITS[device], inputs
            )
            return outputs

    def stop(self) -> None:
        """Frees every open model. The next call starts afresh."""
        with self._lock:
            if self._child:
                self._child.close()

    def _call(self, function: str, timeout_seconds: float, *arguments: Any) -> Any:
        if not (self._child and self._child.alive):
            self._child = Child()
        return self._child.call(
            f"sonant_models.coreml.native:{function}", *arguments, timeout_seconds=timeout_seconds
        )
