"""Runs a function in a fresh interpreter, so that its memory, imports and crashes stay out of this one.

multiprocessing would import the user's script again, and so fail in any that has no `__main__` guard.
"""

from __future__ import annotations

import logging
import os
import signal
import subprocess
import sys
from contextlib import closing
from multiprocessing.connection import Connection, Pipe
from pkgutil import resolve_name
from typing import Any

from sonant_models.errors import StoreError

# coremltools imports these wherever they are installed, which takes seconds.
_UNWANTED = ("sklearn", "tensorflow", "torch", "torchaudio", "torchvision", "transformers", "xgboost")


class ChildLost(StoreError):
    """The child ended, or did not answer in time."""


class Child:
    """Answers calls one at a time, and ends when this process does."""

    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        code = f"from {__name__} import serve; serve({theirs.fileno()})"
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", code],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,  # ours may be carrying audio
                env=os.environ
                | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "HF_HUB_DISABLE_TELEMETRY": "1"},
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: str, *arguments: Any, timeout_seconds: float | None = None) -> Any:
        """`function` is `module:name`. Its StoreError is raised here; any other error ends the child."""
        try:
            self._connection.send((function, arguments))
            if not self._connection.poll(timeout_seconds):
                raise ChildLost(f"gave no answer in {timeout_seconds:g} s")
            answer = self._connection.recv()
        except (EOFError, OSError):
            code = self._process.wait()
            self.close()
            raise ChildLost(f"was ended by {signal.Signals(-code).name}" if code < 0 else "failed") from None
        except BaseException:
            self.close()
            raise
        if isinstance(answer, StoreError):
            raise answer
        return answer

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._connection.close()


def call_once(function: str, *arguments: Any, timeout_seconds: float | None = None) -> Any:
    with closing(Child()) as child:
        return child.call(function, *arguments, timeout_seconds=timeout_seconds)


def serve(descriptor: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    logging.getLogger("coremltools").setLevel(logging.ERROR)  # it reports each module that a platform lacks
    sys.modules.update(dict.fromkeys(_UNWANTED))  # type: ignore[arg-type]
    connection = Connection(descriptor)
    try:
        while True:
            function, arguments = connection.recv()
            try:
                answer = resolve_name(function)(*arguments)
            except StoreError as error:
                answer = error
            connection.send(answer)
    except (EOFError, ConnectionError):
        os._exit(0)  # Core ML can crash while the interpreter frees its objects
