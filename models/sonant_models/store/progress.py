"""What is being downloaded or built, for callers and for whoever watches the terminal."""

from __future__ import annotations

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

PreparationStep = Literal["waiting", "downloading", "building"]
ProgressUpdate = tuple[PreparationStep, float | None]


@dataclass(frozen=True)
class Preparation:
    model: str
    step: PreparationStep
    fraction: float | None  # of this step, where it is known


class Preparations:
    """The preparations in progress. A terminal shows a bar for each, and a log gets one line."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._current: dict[str, Preparation] = {}
        self._bars: Progress | None = None

    def current(self) -> list[Preparation]:
        return list(self._current.copy().values())

    @contextmanager
    def tracking(self, model: str) -> Iterator[Callable[[ProgressUpdate], None]]:
        """Track a model's preparation, and yield the callback for its progress updates."""
        task = self._begin(model)

        def on_update(update: ProgressUpdate) -> None:
            step, fraction = update
            self._current[model] = Preparation(model, step, fraction)
            if self._bars and task is not None:
                self._bars.update(task, step=step, completed=fraction or 0)

        try:
            yield on_update
        finally:
            self._end(model, task)

    def _begin(self, model: str) -> TaskID | None:
        with self._lock:
            self._current[model] = Preparation(model, "waiting", None)
            if not (sys.stderr and sys.stderr.isatty()):
                print(f"Preparing {model}. This happens once.", file=sys.stderr, flush=True)
                return None
            self._bars = self._bars or _start_bars()
            return self._bars.add_task(model, total=1, step="waiting")

    def _end(self, model: str, task: TaskID | None) -> None:
        with self._lock:
            del self._current[model]
            if self._bars and task is not None:
                self._bars.remove_task(task)
                if not self._bars.tasks:
                    with _logs_following_stderr():
                        self._bars.stop()
                    self._bars = None


def _start_bars() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    bars = Progress(
        "Preparing {task.description}, once: {task.fields[step]}",
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,  # it may be carrying audio
    )
    with _logs_following_stderr():
        bars.start()
    return bars


@contextmanager
def _logs_following_stderr() -> Iterator[None]:
    """Keep log handlers on the current `sys.stderr`.

    rich replaces it to print above the bars, and a handler that kept the old one would write over them.
    """
    before = sys.stderr
    yield
    for handler in logging.getLogger().handlers:
        if isinstance(handler, logging.StreamHandler) and handler.stream is before:
            handler.setStream(sys.stderr)
