"""Running a tool's work in a thread, with progress, cancelling, and errors that an assistant can act on."""

from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

import anyio
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

from sonant.jobs import Job
from sonant.messages import describe
from sonant_models import ModelStore

T = TypeVar("T")

REPORT_SECONDS = 1.0
_LEAST_ADVANCE = (
    0.001  # the protocol wants more progress in each report, and a client may time out without one
)


class Call:
    """How far one call has come. The thread that does its work keeps this up to date."""

    def __init__(self, store: ModelStore, doing: str) -> None:
        self.position = 0.0
        self.total: float | None = None
        self._store, self._doing = store, doing
        self._message = "Waiting for other calls"

    async def run(self, context: Context, limiter: anyio.CapacityLimiter, work: Callable[[], T]) -> T:
        """A cancelled call returns at once, and its thread stops at the next step."""
        async with anyio.create_task_group() as group:
            group.start_soon(self._report, context)
            try:
                return await anyio.to_thread.run_sync(work, abandon_on_cancel=True, limiter=limiter)
            except Exception as error:  # noqa: BLE001 - the group would wrap it, so it is raised outside
                failure = error
            finally:
                group.cancel_scope.cancel()
        raise ToolError(message) if (message := describe(failure)) else failure

    def prepare(self, job: Job[object, object]) -> None:
        for model in job.models:
            if not self._store.is_ready(model):
                self._message = f"Downloading and building the model {model}, which is done only once"
                self._store.prepare(model)
        self._message = self._doing

    def result(self, job: Job[object, T]) -> T:
        deque(self.items(job), maxlen=0)
        return job.result()

    def items(self, job: Job[T, object]) -> Generator[T, None, None]:
        with closing(job.steps()) as steps:
            self.prepare(job)
            for step in steps:
                anyio.from_thread.check_cancelled()
                self.position = step.position
                yield from step.items

    async def _report(self, context: Context) -> None:
        reported = 0.0
        while True:
            await anyio.sleep(REPORT_SECONDS)
            reported = max(self.position, reported + _LEAST_ADVANCE)
            await context.report_progress(reported, self.total and max(self.total, reported), self._message)
