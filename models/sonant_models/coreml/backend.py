"""Runs chains of packages in Core ML worker processes, and on milrun while a worker is not ready."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import milrun
from sonant_models.coreml.devices import MILRUN, Placement, Route
from sonant_models.coreml.stage import Stage
from sonant_models.coreml.timing_gate import TimingGate
from sonant_models.coreml.worker import Worker, WorkerFailed
from sonant_models.errors import ModelsError
from sonant_models.package import MilrunPredictor
from sonant_models.store.packages import PackageStore

T = TypeVar("T")
Names = tuple[str, ...]

SETTLE_AFTER_SECONDS = 2  # a short command has ended by then, and so never starts a worker
REVIEW_SECONDS = 600  # how often to check for an expired race record or device suspension
RETRY_SECONDS = 60

log = logging.getLogger("sonant_models")


@dataclass
class _ChainWorker:
    """The worker process of one chain of packages. Each chain has its own, so none waits for another."""

    worker: Worker = field(default_factory=Worker)
    routes: list[Route] | None = None  # while the worker has them open
    review_at: float = 0


class CoreML:
    def __init__(self, store: PackageStore, on_milrun: Callable[[str], MilrunPredictor]) -> None:
        self._store, self._on_milrun = store, on_milrun
        self._stages: dict[str, Stage] = {}
        self._chain_workers: dict[Names, _ChainWorker] = {}
        self._timing_gate = TimingGate()
        self._settling = threading.RLock()

    def run(self, names: Names, chain: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        """Run the chain in its worker, or on milrun if the worker is not ready or fails."""
        chain_worker = self._chain_workers.setdefault(names, _ChainWorker())
        with self._timing_gate.request():
            answers: list[T] = []
            if routes := chain_worker.routes:
                try:
                    answers.append(chain_worker.worker.predict("run_chain", routes, chain, arguments))
                except WorkerFailed as error:
                    self._note_failure(chain_worker, error, retry_seconds=0)
            answer = answers[0] if answers else chain(self._on_milrun, *arguments)
        if time.monotonic() >= chain_worker.review_at:
            chain_worker.review_at = time.monotonic() + REVIEW_SECONDS
            timer = threading.Timer(SETTLE_AFTER_SECONDS, self._settle_quietly, [names])
            timer.daemon = True
            timer.start()
        return answer

    def race(self, name: str, afresh: bool = False) -> Stage:
        with self._settling:
            if name not in self._stages:
                self._stages[name] = Stage(self._store, name, self._on_milrun(name))
            stage = self._stages[name]
            stage.race(self._timing_gate, afresh)
            return stage

    def settle(self, names: Names) -> None:
        """Race the packages that have no result yet, and load the winners in the chain's worker."""
        chain_worker = self._chain_workers.setdefault(names, _ChainWorker())
        with self._settling:
            stages = [self.race(name) for name in names]
            chain_worker.review_at = time.monotonic() + REVIEW_SECONDS
            try:
                routes = [stage.route(chain_worker.worker) for stage in stages]
                if not any(route.device_options for route in routes):
                    chain_worker.routes = None
                    chain_worker.worker.close()
                elif routes != chain_worker.routes or not chain_worker.worker.alive:
                    chain_worker.routes = None
                    chain_worker.worker.prepare("open_routes", routes)
                    chain_worker.routes = routes
            except WorkerFailed as error:
                self._note_failure(chain_worker, error, 0 if error.culprit else RETRY_SECONDS)

    def settle_all(self) -> None:
        for names in list(self._chain_workers):
            self.settle(names)

    def placement(self, name: str) -> Placement:
        stage = self._stages.get(name)
        return stage.placement if stage else Placement(MILRUN, "the devices have not been raced yet")

    def forget(self, name: str) -> None:
        with self._settling:
            self._stages.pop(name, None)
            for names in [names for names in self._chain_workers.copy() if name in names]:
                self._chain_workers.pop(names).worker.close()

    def _settle_quietly(self, names: Names) -> None:
        try:
            self.settle(names)
        except (ModelsError, milrun.MilrunError) as error:
            log.warning("%s stays on milrun. %s", ", ".join(names), error)

    def _note_failure(self, chain_worker: _ChainWorker, error: WorkerFailed, retry_seconds: float) -> None:
        chain_worker.routes, chain_worker.review_at = None, time.monotonic() + retry_seconds
        if error.culprit and (stage := self._stages.get(error.culprit[0])):
            log.warning("%s: Core ML on the %s %s. milrun answers meanwhile.", *error.culprit, error)
            stage.note_failure(error.culprit[1])
        else:
            log.warning("Core ML's worker %s. milrun answers meanwhile.", error)
