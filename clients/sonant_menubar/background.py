"""Runs slow work on an asyncio loop in a second thread, so that the window never freezes."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

T = TypeVar("T")


class Background(QObject):
    _posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="background", daemon=True).start()

    def start(self, work: Coroutine[Any, Any, T], then: Callable[[Future[T]], None]) -> Future[T]:
        """Starts the work. `then` runs in the window's thread once it has ended, failed or been cancelled."""
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        future.add_done_callback(lambda _: self._posted.emit(lambda: then(future)))
        return future

    def close(self) -> None:
        """Cancels all work, and lets it release devices and remove half-written files."""

        async def cancel_all() -> None:
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)

        asyncio.run_coroutine_threadsafe(cancel_all(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _call(self, function: Callable[[], None]) -> None:
        function()
