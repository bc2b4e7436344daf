"""One package on Core ML: its compiled copies, its race, and the devices that have recently failed."""

from __future__ import annotations

import logging
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from sonant_models.child import call_once
from sonant_models.coreml.devices import CPU, MILRUN, DeviceOption, Placement, Route, device_options
from sonant_models.coreml.race import Race, RaceResult
from sonant_models.coreml.race_record import RaceRecord
from sonant_models.coreml.system import system_name
from sonant_models.coreml.timing_gate import TimingGate
from sonant_models.coreml.worker import Worker, WorkerFailed
from sonant_models.errors import StoreError
from sonant_models.package import MilrunPredictor
from sonant_models.store.entry import Entry
from sonant_models.store.packages import PackageStore
from sonant_models.store.workspace import writing_to

FAILURES_TO_SUSPEND = 3
FAILURE_WINDOW_SECONDS = 600
SUSPENSION_SECONDS = 3600

log = logging.getLogger("sonant_models")


def race_records_folder(store: PackageStore, name: str) -> Path:
    return store.layout.cache / f"{store.entry(name).folder.name}.races"


class Stage:
    def __init__(self, store: PackageStore, name: str, local: MilrunPredictor) -> None:
        self._layout, self._model, self._local = store.layout, store.model(name), local
        self._plan, self._package = store.plan(name), store.package(name)
        self._precision = store.precision_of(self._package)
        self._needed_db = store.tolerance_db(self._package)
        # Variants come from the published weights, and exist for the sake of the float16 devices.
        with_variants = not self._plan.entry.is_imported and self._precision != "float32"
        self._options = device_options(self._package, self._precision, with_variants)
        self._record_path = race_records_folder(store, name) / f"{system_name()}.json"
        self.race_record = self._saved_record()
        self._raced: set[DeviceOption] = set()
        self._failed_at: dict[DeviceOption, list[float]] = defaultdict(list)
        self._suspended_until: dict[DeviceOption, float] = {}

    @property
    def placement(self) -> Placement:
        chosen, out = self._chosen(), self._suspended()
        reasons = [f"{option} kept failing, and is left out for now" for option in out]
        reasons.append(str(self.race_record) or "the devices have not been raced yet")
        if not chosen:
            return Placement(MILRUN, "; ".join(reasons))
        device = choice = str(chosen[0])
        ops = self.race_record.results.get(choice, RaceResult()).ops
        if ops and chosen[0].device not in ops:
            device = CPU
            reasons.insert(0, f"{choice} won, but Core ML gives that device no op")
        return Placement(device, "; ".join(reasons), choice, ops)

    def route(self, worker: Worker) -> Route:
        """Return the route to the fastest devices, compiling the package again if needed."""
        return self._route(worker, self._chosen())

    def race(self, timing_gate: TimingGate, afresh: bool = False) -> None:
        """Race the device options that have no recorded result. Each is tried once per process."""
        from filelock import FileLock

        self.race_record = self._saved_record()
        if not (afresh or self._options_to_race(self.race_record)):
            return
        with writing_to("SONANT_HOME"), FileLock(self._layout.cache / ".race.lock"):  # one race at a time
            self._record_path.parent.mkdir(exist_ok=True)
            race_record = self._saved_record()
            if afresh:
                race_record = RaceRecord(self._package, race_record.path, race_record.digest)
            if wanted := self._options_to_race(race_record):
                race = Race(self._plan, self._local, timing_gate.timed_run)
                race_record.results[MILRUN] = race.on_milrun()
                with closing(Worker()) as worker:
                    for option in wanted:
                        before = race_record.results.get(str(option), RaceResult())
                        race_record.results[str(option)] = self._try(race, worker, option, before)
                        self._raced.add(option)
                        race_record.write()
            self.race_record = race_record
        log.info("%s runs on %s: %s", self._package.name, self.placement.device, race_record)

    def note_failure(self, option: DeviceOption) -> None:
        """Count a failure, in memory only: its cause may be one input, or an overloaded machine."""
        now = time.monotonic()
        recent = [*(then for then in self._failed_at[option] if now - then < FAILURE_WINDOW_SECONDS), now]
        self._failed_at[option] = recent
        if len(recent) >= FAILURES_TO_SUSPEND:
            self._suspended_until[option] = now + SUSPENSION_SECONDS
            log.warning("%s steps down from the %s to %s", self._package.name, option, self.placement.device)

    def _saved_record(self) -> RaceRecord:
        return RaceRecord.read(self._package, self._record_path, self._plan.entry.digest)

    def _options_to_race(self, race_record: RaceRecord) -> list[DeviceOption]:
        tried = {option for option in self._raced if str(option) in race_record.results}
        return [option for option in self._options if race_record.needs_race(option) and option not in tried]

    def _suspended(self) -> list[DeviceOption]:
        return [option for option, until in self._suspended_until.copy().items() if time.monotonic() < until]

    def _chosen(self) -> tuple[DeviceOption, ...]:
        """Return the fastest option and, if that has fixed shapes, also the fastest that takes any length."""
        ranking = [each for each in self.race_record.ranking(self._options) if each not in self._suspended()]
        flexible = [option for option in ranking if not option.fixed]
        return tuple(dict.fromkeys(ranking[:1] + flexible[:1]))

    def _try(self, race: Race, worker: Worker, option: DeviceOption, before: RaceResult) -> RaceResult:
        try:
            if option.device not in worker.prepare("devices"):
                return RaceResult(failure="is not on this Mac")
            if option.fixed:
                self._build_variants()
            return race.on_device(worker, self._route(worker, (option,)), self._needed_db)
        except StoreError as error:
            return RaceResult(failure=str(error), failures=before.failures + 1)

    def _route(self, worker: Worker, chosen: tuple[DeviceOption, ...]) -> Route:
        compiled = {}
        for option in chosen:
            try:
                for name, source in self._sources(option).items():
                    compiled[name] = self._compile(worker, source)
            except WorkerFailed as error:
                raise WorkerFailed(f"could not compile: it {error}", (self._package.name, option)) from error
        return Route(self._plan, chosen, compiled)

    def _sources(self, option: DeviceOption) -> dict[str, Entry]:
        return self._variants() if option.fixed else {self._package.name: self._plan.entry}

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
