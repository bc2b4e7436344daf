"""Downloading and building models beside the workers, so that the other model keeps answering."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from sonant_models import ModelStore


class Preparer:
    """Starts each model's preparation once, however many requests need it. For the event loop's thread."""

    def __init__(self, store: ModelStore) -> None:
        self._store = store
        self._pool = ThreadPoolExecutor(thread_name_prefix="sonant-prepare")
        self._started: dict[str, asyncio.Future[object]] = {}

    def start(self, model: str) -> asyncio.Future[object] | None:
        """A future for the model's preparation, or None if it is ready. One that failed is started again."""
        started = self._started.get(model)
        if started is not None and not started.done():
            return started
        if (started is not None and not started.exception()) or self._store.is_ready(model):
            return None
        loop = asyncio.get_running_loop()
        self._started[model] = loop.run_in_executor(self._pool, self._store.prepare, model)
        return self._started[model]
