"""Runs chains of packages in workers, and on milrun whenever a worker is not ready for them."""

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
from sonant_models.coreml.traffic import Traffic
from sonant_models.coreml.worker import Worker, WorkerFailed
from sonant_models.errors import ModelsError
from sonant_models.package import Local
from sonant_models.store.packages import PackageStore

T = TypeVar("T")
Names = tuple[str, ...]

SETTLE_AFTER_SECONDS = 2  # by when a short command has ended, and needs no worker
REVIEW_SECONDS = 600  # how often a lane looks for a verdict or a step down that has run out
RETRY_SECONDS = 60

log = logging.getLogger("sonant_models")


@dataclass
class _Lane:
    """A chain's own worker, so that no chain waits for another."""

    worker: Worker = field(default_factory=Worker)
    routes: list[Route] | None = None  # while the worker has them open
    review_at: float = 0


class CoreML:
    def __init__(self, store: PackageStore, on_milrun: Callable[[str], Local]) -> None:
        self._store, self._on_milrun = store, on_milrun
        self._stages: dict[str, Stage] = {}
        self._lanes: dict[Names, _Lane] = {}
        self._traffic = Traffic()
        self._settling = threading.RLock()

    def run(self, names: Names, chain: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        """No request waits for a worker to start, nor fails because one did."""
        lane = self._lanes.setdefault(names, _Lane())
        with self._traffic.request():
            answers: list[T] = []
            if routes := lane.routes:
                try:
                    answers.append(lane.worker.predict("run_chain", routes, chain, arguments))
                except WorkerFailed as error:
                    self._note_failure(lane, error, retry_seconds=0)
            answer = answers[0] if answers else chain(self._on_milrun, *arguments)
        if time.monotonic() >= lane.review_at:
            lane.review_at = time.monotonic() + REVIEW_SECONDS
            timer = threading.Timer(SETTLE_AFTER_SECONDS, self._settle_quietly, [names])
            timer.daemon = True
            timer.start()
        return answer

    def race(self, name: str, afresh: bool = False) -> Stage:
        with self._settling:
            if name not in self._stages:
                self._stages[name] = Stage(self._store, name, self._on_milrun(name))
            stage = self._stages[name]
            stage.race(self._traffic, afresh)
            return stage

    def settle(self, names: Names) -> None:
        """Races what has not been raced, and opens the winners in the chain's worker."""
        lane = self._lanes.setdefault(names, _Lane())
        with self._settling:
            stages = [self.race(name) for name in names]
            lane.review_at = time.monotonic() + REVIEW_SECONDS
            try:
                routes = [stage.route(lane.worker) for stage in stages]
                if not any(route.entrants for route in routes):
                    lane.routes = None
                    lane.worker.close()
                elif routes != lane.routes or not lane.worker.alive:
                    lane.routes = None
                    lane.worker.prepare("open_routes", routes)
                    lane.routes = routes
            except WorkerFailed as error:
                self._note_failure(lane, error, 0 if error.culprit else RETRY_SECONDS)

    def settle_all(self) -> None:
        for names in list(self._lanes):
            self.settle(names)

    def placement(self, name: str) -> Placement:
        stage = self._stages.get(name)
        return stage.placement if stage else Placement(MILRUN, "the devices have not been raced yet")

    def forget(self, name: str) -> None:
        with self._settling:
            self._stages.pop(name, None)
            for names in [names for names in self._lanes.copy() if name in names]:
                self._lanes.pop(names).worker.close()

    def _settle_quietly(self, names: Names) -> None:
        try:
            self.settle(names)
        except (ModelsError, milrun.MilrunError) as error:
            log.warning("%s stays on milrun. %s", ", ".join(names), error)

    def _note_failure(self, lane: _Lane, error: WorkerFailed, retry_seconds: float) -> None:
        lane.routes, lane.review_at = None, time.monotonic() + retry_seconds
        if error.culprit and (stage := self._stages.get(error.culprit[0])):
            log.warning("%s: Core ML on the %s %s. milrun answers meanwhile.", *error.culprit, error)
            stage.note_failure(error.culprit[1])
        else:
            log.warning("Core ML's worker %s. milrun answers meanwhile.", error)
