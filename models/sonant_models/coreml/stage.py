"""One package on Core ML: its compiled copies, its race, and the entrants that have lately failed it."""

from __future__ import annotations

import logging
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from sonant_models.child import call_once
from sonant_models.coreml.devices import MILRUN, Entrant, Placement, Route, entrants
from sonant_models.coreml.race import Race, Result
from sonant_models.coreml.system import system_name
from sonant_models.coreml.traffic import Traffic
from sonant_models.coreml.verdict import Verdict
from sonant_models.coreml.worker import Worker, WorkerFailed
from sonant_models.errors import StoreError
from sonant_models.package import Local
from sonant_models.store.entry import Entry
from sonant_models.store.packages import PackageStore
from sonant_models.store.workspace import writing_to

FAILURES_TO_STEP_DOWN = 3
FAILURE_WINDOW_SECONDS = 600
STEP_DOWN_SECONDS = 3600

log = logging.getLogger("sonant_models")


def verdicts_folder(store: PackageStore, name: str) -> Path:
    return store.layout.cache / f"{store.entry(name).folder.name}.races"


class Stage:
    def __init__(self, store: PackageStore, name: str, local: Local) -> None:
        self._layout, self._model, self._local = store.layout, store.model(name), local
        self._plan, self._package = store.plan(name), store.package(name)
        self._precision = store.precision_of(self._package)
        self._needed_db = store.tolerance_db(self._package)
        # Variants come from the published weights, and exist for the sake of the float16 devices.
        with_variants = not self._plan.entry.is_imported and self._precision != "float32"
        self._entrants = entrants(self._package, self._precision, with_variants)
        self._verdict_path = verdicts_folder(store, name) / f"{system_name()}.json"
        self.verdict = self._saved_verdict()
        self._raced: set[Entrant] = set()
        self._failed_at: dict[Entrant, list[float]] = defaultdict(list)
        self._out_until: dict[Entrant, float] = {}

    @property
    def placement(self) -> Placement:
        chosen, out = self._chosen(), self._stepped_down()
        reasons = [f"{entrant} kept failing, and is left out for now" for entrant in out]
        reasons.append(str(self.verdict) or "the devices have not been raced yet")
        return Placement(str(chosen[0]) if chosen else MILRUN, "; ".join(reasons))

    def route(self, worker: Worker) -> Route:
        """To the fastest entrants, compiled again if need be."""
        return self._route(worker, self._chosen())

    def race(self, traffic: Traffic, afresh: bool = False) -> None:
        """Races the entrants that the verdict lacks. Each gets one try in a process."""
        from filelock import FileLock

        self.verdict = self._saved_verdict()
        if not (afresh or self._open_entrants(self.verdict)):
            return
        with writing_to("SONANT_HOME"), FileLock(self._layout.cache / ".race.lock"):  # one race on a Mac
            self._verdict_path.parent.mkdir(exist_ok=True)
            verdict = self._saved_verdict()
            if afresh:
                verdict = Verdict(self._package, verdict.path, verdict.digest)
            if wanted := self._open_entrants(verdict):
                race = Race(self._plan, self._local, traffic.quiet)
                verdict.results[MILRUN] = race.on_milrun()
                with closing(Worker()) as worker:
                    for entrant in wanted:
                        before = verdict.results.get(str(entrant), Result())
                        verdict.results[str(entrant)] = self._try(race, worker, entrant, before)
                        self._raced.add(entrant)
                        verdict.write()
            self.verdict = verdict
        log.info("%s runs on %s: %s", self._package.name, self.placement.device, verdict)

    def note_failure(self, entrant: Entrant) -> None:
        """Nothing of it is saved: the cause may be one input, or a machine under strain."""
        now = time.monotonic()
        recent = [*(then for then in self._failed_at[entrant] if now - then < FAILURE_WINDOW_SECONDS), now]
        self._failed_at[entrant] = recent
        if len(recent) >= FAILURES_TO_STEP_DOWN:
            self._out_until[entrant] = now + STEP_DOWN_SECONDS
            log.warning("%s steps down from the %s to %s", self._package.name, entrant, self.placement.device)

    def _saved_verdict(self) -> Verdict:
        return Verdict.read(self._package, self._verdict_path, self._plan.entry.digest)

    def _open_entrants(self, verdict: Verdict) -> list[Entrant]:
        tried = {entrant for entrant in self._raced if str(entrant) in verdict.results}
        return [entrant for entrant in self._entrants if verdict.is_open(entrant) and entrant not in tried]

    def _stepped_down(self) -> list[Entrant]:
        return [entrant for entrant, until in self._out_until.copy().items() if time.monotonic() < until]

    def _chosen(self) -> tuple[Entrant, ...]:
        """The fastest, and after one of fixed shapes the fastest that takes any length."""
        ranking = [each for each in self.verdict.ranking(self._entrants) if each not in self._stepped_down()]
        flexible = [entrant for entrant in ranking if not entrant.fixed]
        return tuple(dict.fromkeys(ranking[:1] + flexible[:1]))

    def _try(self, race: Race, worker: Worker, entrant: Entrant, before: Result) -> Result:
        try:
            if entrant.device not in worker.prepare("devices"):
                return Result(failure="is not on this Mac")
            if entrant.fixed:
                self._build_variants()
            return race.on_device(worker, self._route(worker, (entrant,)), self._needed_db)
        except StoreError as error:
            return Result(failure=str(error), failures=before.failures + 1)

    def _route(self, worker: Worker, chosen: tuple[Entrant, ...]) -> Route:
        compiled = {}
        for entrant in chosen:
            try:
                for name, source in self._sources(entrant).items():
                    compiled[name] = self._compile(worker, source)
            except WorkerFailed as error:
                raise WorkerFailed(f"could not compile: it {error}", (self._package.name, entrant)) from error
        return Route(self._plan, chosen, compiled)

    def _sources(self, entrant: Entrant) -> dict[str, Entry]:
        return self._variants() if entrant.fixed else {self._package.name: self._plan.entry}

    def _variants(self) -> dict[str, Entry]:
        packages = [variant.package for variant in self._package.variants]
        return {package.name: self._layout.built(package, self._precision) for package in packages}

    def _compile(self, worker: Worker, source: Entry) -> Path:
        if source.state() != "ready":
            raise WorkerFailed("found the package gone", None)
        # The Neural Engine's cache goes by path, so the path changes only with the package or the system.
        family = f"{source.folder.name.partition('.')[0]}.compiled.{self._precision}"
        target = Entry(self._layout.cache / f"{family}.{source.digest}.{system_name()}")
        if target.state() != "ready":
            worker.prepare(
                "compile_package", self._layout.cache, self._model.name, source, target, f"{family}.*"
            )
        return target.model

    def _build_variants(self) -> None:
        if any(source.state() != "ready" for source in self._variants().values()):
            job = "sonant_models.builder.jobs:build_variants"
            call_once(job, self._layout, self._model, self._package, self._precision)
