"""The model store: a name in, something with `predict` out. Packages are built on first use."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast, get_args

import platformdirs
from numpy.typing import NDArray

from sonant_models import catalog
from sonant_models.coreml.devices import MILRUN, OLDEST_MACOS, Placement, macos_major
from sonant_models.coreml.model import CoreMLModel
from sonant_models.coreml.worker import Worker
from sonant_models.errors import InvalidModelInput, StoreError
from sonant_models.package import Arrays, Loader, Model, Package, Precision, Predictor
from sonant_models.signature import accept
from sonant_models.store.entry import Entry, State
from sonant_models.store.layout import Layout
from sonant_models.store.packages import PackageStore

P = ParamSpec("P")
T = TypeVar("T")
Folder = str | os.PathLike[str]

log = logging.getLogger("sonant_models")


@dataclass(frozen=True)
class Status:
    name: str
    state: State
    precision: str  # or "imported"
    products: str | None  # what milrun multiplies, once that has been checked
    bytes: int | None
    device: str | None  # once it is loaded
    reason: str | None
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
        data = _folder(data_dir, "SONANT_DATA_DIR", platformdirs.user_data_path)
        self.backend, self._backend_reason = _choose_backend(backend)
        super().__init__(
            Layout(self.home / "models", data / "models"),
            models or catalog.models(),
            _choose_precision(precision, self.backend),
            integers=precision != "float32",
        )
        self._worker = Worker()
        self._loaded: dict[str, Predictor] = {}
        self._loading = {name: threading.Lock() for name in self.packages}
        self._started: set[str] = set()

    def load(self, name: str) -> Predictor:
        if name not in self._loaded:
            package = self.package(name)
            with self._loading[name]:
                if name not in self._loaded:
                    self.check_edition(name)
                    loaded = self._open(package, self.stored(name))
                    self.check_edition(name)
                    self._loaded[name] = loaded
                    if self.backend == "coreml":
                        log.info("%s runs on %s: %s", name, *self.devices()[name].values())
        return self._loaded[name]

    def predict(self, name: str, inputs: Mapping[str, NDArray[Any]]) -> Arrays:
        """One package on a stranger's arrays, which are checked first."""
        accepted = accept(self.package(name), inputs)
        return self.load(name).predict(accepted)

    def run(
        self, model: str, chain: Callable[Concatenate[Loader, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Calls `chain`, which takes the model's packages in turn, beside them."""
        self._start_loading(self.model(model))
        return chain(self.load, *args, **kwargs)

    def verify(self, name: str) -> State:
        """Also has the next load check Core ML's devices again."""
        for folder in self.layout.cache.glob(f"{self.package(name).name}.compiled.*"):
            Entry(folder).verdict.unlink(missing_ok=True)
        return super().verify(name)

    def devices(self) -> dict[str, dict[str, str]]:
        """What each loaded package runs on, and why. It never waits."""
        default = Placement(MILRUN, self._backend_reason)
        return {
            name: asdict(model.placement if isinstance(model, CoreMLModel) else default)
            for name, model in self._loaded.copy().items()
        }

    def status(self, thorough: bool = False) -> list[Status]:
        """Builds and loads nothing. `thorough` reads every byte."""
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
            inputs={name: str(tensor) for name, tensor in package.inputs.items()},
            outputs={name: str(tensor) for name, tensor in package.outputs.items()},
        )

    def _start_loading(self, model: Model) -> None:
        """Later stages load while earlier ones run. One that fails will fail again for its caller."""
        if model.name not in self._started:
            self.prepare(model.name)
            self._started.add(model.name)
            pool = ThreadPoolExecutor(2, "load")
            for package in reversed(model.packages):
                pool.submit(self.load, package.name)
            pool.shutdown(wait=False)

    def _open(self, package: Package, entry: Entry) -> Predictor:
        if self.backend == "coreml":
            precision, model = self.precision_of(package), self.model(package.name).name
            return CoreMLModel(package, precision, entry, self._worker, self.layout.cache, model)
        return self.planned(package.name).open()

    def _forget(self, name: str) -> None:
        super()._forget(name)
        self._loaded.pop(name, None)


def _folder(given: Folder | None, variable: str, default: Callable[[str], Path]) -> Path:
    return Path(given or os.environ.get(variable) or default("sonant")).expanduser().absolute()


def _choose_backend(wanted: str) -> tuple[str, str]:
    """The back end, and why it is not Core ML."""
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


def _choose_precision(wanted: str | None, backend: str) -> Precision:
    if wanted and wanted not in get_args(Precision):
        choices = ", ".join(get_args(Precision))
        raise InvalidModelInput(f"The precision must be one of {choices}, not {wanted!r}.")
    return cast(Precision, wanted or ("float16" if backend == "coreml" else "float32"))
