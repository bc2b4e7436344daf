"""The model store, which loads a package by name and builds it on first use."""

from __future__ import annotations

import os
import shutil
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

import platformdirs
from numpy.typing import NDArray

from sonant_models import catalog
from sonant_models.caches import follow_store
from sonant_models.coreml.backend import CoreML
from sonant_models.coreml.devices import MILRUN, Placement
from sonant_models.coreml.race import Race, RaceResult
from sonant_models.coreml.stage import race_records_folder
from sonant_models.coreml.system import OLDEST_MACOS, macos_major
from sonant_models.errors import InvalidModelInput, StoreError
from sonant_models.package import Arrays, Loader, MilrunPredictor, Model, Package, Precision, Predictor
from sonant_models.signature import accept
from sonant_models.store.entry import State
from sonant_models.store.layout import Layout
from sonant_models.store.packages import PackageStore

T = TypeVar("T")
Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class Status:
    name: str
    state: State
    precision: str  # or "imported"
    products: str | None  # what milrun multiplies, once that has been checked
    bytes: int | None
    device: str | None  # once it is loaded
    reason: str | None
    ops: dict[str, int] | None  # how many Core ML gives each device, if it says
    inputs: dict[str, str]
    outputs: dict[str, str]


class ModelStore(PackageStore):
    """Runs the packages on a back end.

    `backend` is auto, coreml or numpy (that is, milrun). `precision` is the back end's own unless given;
    given as float32, it also keeps milrun from multiplying integers.
    `home` is a cache; `data_dir` keeps what the user imports.
    """

    def __init__(
        self,
        home: Folder | None = None,
        backend: str = "auto",
        precision: str | None = None,
        *,
        data_dir: Folder | None = None,
        models: Sequence[Model] | None = None,
    ) -> None:
        self.home = _folder(home, "SONANT_HOME", platformdirs.user_cache_path)
        follow_store(self.home)
        data = _folder(data_dir, "SONANT_DATA_DIR", platformdirs.user_data_path)
        self.backend, self._backend_reason = _choose_backend(backend)
        super().__init__(
            Layout(self.home / "models", data / "models"),
            models or catalog.models(),
            asked=_checked_precision(precision),
            default="float16" if self.backend == "coreml" else "float32",
        )
        self._core_ml = CoreML(self, self.on_milrun) if self.backend == "coreml" else None
        self._loaded: dict[str, MilrunPredictor] = {}
        self._loading = {name: threading.Lock() for name in self.packages}
        self._started: set[str] = set()

    def load(self, name: str) -> Predictor:
        model = self.on_milrun(name)
        return _CoreMLPredictor(self, name) if self._core_ml else model

    def on_milrun(self, name: str) -> MilrunPredictor:
        if name not in self._loaded:
            with self._loading[self.package(name).name]:
                if name not in self._loaded:
                    self.check_edition(name)
                    loaded = self.checked_plan(name).open()
                    self.check_edition(name)
                    self._loaded[name] = loaded
        return self._loaded[name]

    def predict(self, name: str, inputs: Mapping[str, NDArray[Any]]) -> Arrays:
        """Validate untrusted arrays, and run one package on them."""
        return self._run((name,), _predict_with, name, accept(self.package(name), inputs))

    def run(self, names: tuple[str, ...], chain: Callable[..., T], *arguments: Any) -> T:
        """Call `chain(load, *arguments)` in the process that runs the named packages, to avoid copies."""
        self._start_loading(self.model(names[0]))
        return self._run(names, chain, *arguments)

    def race(self, name: str, afresh: bool = False) -> dict[str, RaceResult]:
        """Time the package on each device. On Core ML the result is saved, and chooses its device."""
        if self._core_ml:
            return self._core_ml.race(name, afresh).race_record.results
        model = self.on_milrun(name)
        return {MILRUN: Race(self.plan(name), model).on_milrun()}

    def settle(self) -> None:
        """Move each package in use to its fastest device now, instead of later in the background."""
        if self._core_ml:
            self._core_ml.settle_all()

    def make_ready(self, name: str) -> None:
        """Does all that the package's first use would: checks, builds and packs it, and races the devices."""
        super().verify(name)
        self.prepare(name)
        self.on_milrun(name).predict(self.entry(name).probe_inputs())  # compiles kernels that are missing
        if self._core_ml:
            self.race(name)

    def verify(self, name: str) -> State:
        """Verify the package, and discard its race results so that the devices are raced again."""
        shutil.rmtree(race_records_folder(self, name), ignore_errors=True)
        return super().verify(name)

    def devices(self) -> dict[str, dict[str, Any]]:
        """What each loaded package runs on, and why. It never waits."""
        default = Placement(MILRUN, self._backend_reason)
        return {
            name: asdict(self._core_ml.placement(name) if self._core_ml else default)
            for name in self._loaded.copy()
        }

    def status(self, thorough: bool = False) -> list[Status]:
        """Describe every package without building or loading it. `thorough` checks every byte."""
        return [self._status(package, thorough) for package in self.packages.values()]

    def _status(self, package: Package, thorough: bool) -> Status:
        entry, placement = self.entry(package.name), self.devices().get(package.name, {})
        state = entry.state(thorough)
        return Status(
            name=package.name,
            state=state,
            precision="imported" if entry.is_imported else self.precision_of(package),
            products=self.plan(package.name).products() if state == "ready" else None,
            bytes=entry.size_bytes if state == "ready" else None,
            device=placement.get("device"),
            reason=placement.get("reason"),
            ops=placement.get("ops"),
            inputs={name: str(tensor) for name, tensor in package.inputs.items()},
            outputs={name: str(tensor) for name, tensor in package.outputs.items()},
        )

    def _start_loading(self, model: Model) -> None:
        """Load the later stages in the background. A load that fails is repeated, and raises, on use."""
        if model.name not in self._started:
            self.prepare(model.name)
            self._started.add(model.name)
            pool = ThreadPoolExecutor(2, "load")
            for package in reversed(model.packages):
                pool.submit(self.on_milrun, package.name)
            pool.shutdown(wait=False)

    def _run(self, names: tuple[str, ...], chain: Callable[..., T], *arguments: Any) -> T:
        return (
            self._core_ml.run(names, chain, arguments) if self._core_ml else chain(self.on_milrun, *arguments)
        )

    def _forget(self, name: str) -> None:
        super()._forget(name)
        self._loaded.pop(name, None)
        if self._core_ml:
            self._core_ml.forget(name)


@dataclass
class _CoreMLPredictor:
    store: ModelStore
    name: str

    def predict(self, inputs: Mapping[str, NDArray[Any]], /) -> Arrays:
        return self.store.predict(self.name, inputs)


def _predict_with(load: Loader, name: str, inputs: Arrays) -> Arrays:
    return load(name).predict(inputs)


def _folder(given: Folder | None, variable: str, default: Callable[[str], Path]) -> Path:
    return Path(given or os.environ.get(variable) or default("sonant")).expanduser().absolute()


def _choose_backend(wanted: str) -> tuple[str, str]:
    """Return the back end to use and, unless it is Core ML, the reason."""
    lack = f"Core ML needs macOS {OLDEST_MACOS} or later"
    if wanted in ("numpy", "milrun"):
        return "numpy", "the numpy back end was asked for"
    if wanted not in ("auto", "coreml"):
        raise InvalidModelInput(f"The back end must be auto, coreml or numpy, not {wanted!r}.")
    if macos_major() >= OLDEST_MACOS:
        return "coreml", ""
    if wanted == "coreml":
        raise StoreError(f"{lack}. Use --backend auto.")
    return "numpy", lack


def _checked_precision(wanted: str | None) -> Precision | None:
    if wanted and wanted not in get_args(Precision):
        choices = ", ".join(get_args(Precision))
        raise InvalidModelInput(f"The precision must be one of {choices}, not {wanted!r}.")
    return cast(Precision, wanted) or None
