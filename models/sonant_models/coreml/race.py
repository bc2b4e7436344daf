"""Times a package on milrun and on Core ML's devices, and checks each answer against float32."""

from __future__ import annotations

import atexit
import math
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace

import milrun
from sonant_models.agreement import agreement_db
from sonant_models.coreml.devices import Route
from sonant_models.coreml.worker import Worker, WorkerFailed
from sonant_models.package import Arrays, MilrunPredictor, Package
from sonant_models.signature import flexible_length, resized_inputs
from sonant_models.stopwatch import timed
from sonant_models.store.plans import Plan

ROUNDS = 2

# A race runs on a daemon thread, which must not be inside a kernel when the interpreter frees the code.
_engine_in_use = threading.Lock()
atexit.register(_engine_in_use.acquire, timeout=10)


@dataclass(frozen=True)
class RaceResult:
    seconds: list[float] = field(default_factory=list)  # at each of the race's lengths
    agreement_db: float | None = None  # the worst
    failure: str | None = None  # why there is no time
    failures: int = 0  # how many races in a row have failed
    ops: dict[str, int] | None = None  # how many Core ML gives each device, if it says

    def __str__(self) -> str:
        if self.seconds:
            times = " and ".join(f"{1000 * seconds:.1f}" for seconds in self.seconds)
            return f"took {times} ms" + (f" (ops: {describe_ops(self.ops)})" if self.ops else "")
        return self.failure or f"disagrees with float32 ({self.agreement_db:.0f} dB)"


def describe_ops(ops: dict[str, int]) -> str:
    return ", ".join(f"{count} {device}" for device, count in ops.items())


def race_lengths(package: Package) -> list[int]:
    """Return a short and a long input length. Neither is the default that Core ML optimises for."""
    length = flexible_length(package)
    return [max(ROUNDS + 1, length.most // 40), max(2 * ROUNDS + 2, length.most // 4)] if length else [1]


class Race:
    """Times one package on each device.

    Like a real input, each timed run has a length that the device has not seen before.
    """

    def __init__(
        self,
        plan: Plan,
        local: MilrunPredictor,
        timed_run: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self._package, self._local, self._timed_run = plan.package, local, timed_run
        is_worth_packing = not plan.package.is_large  # the plain ops read the weights where they lie
        self._float32 = (
            local if local.products == "float32" else milrun.load(plan.entry.model, is_worth_packing)
        )
        self._probe = plan.entry.probe_inputs()
        self._expected: dict[int, Arrays] = {}

    def on_milrun(self) -> RaceResult:
        def predict(n: int, inputs: Arrays) -> tuple[Arrays, float]:
            with _engine_in_use:
                outputs, seconds = timed(lambda: self._local.predict(inputs))
            if self._local is self._float32:
                self._expected[n] = outputs
            return outputs, seconds

        return self._run(predict, [], -math.inf)

    def on_device(self, worker: Worker, route: Route, needed_db: float) -> RaceResult:
        """Time a device, or raise WorkerFailed. Every fixed shape is checked, even if it is not timed."""
        [option] = route.device_options
        worker.prepare("open_routes", [route])
        shapes = [most for variant in self._package.variants for most in variant.lengths if option.fixed]
        result = self._run(lambda _, x: worker.predict("time_prediction", route, x), shapes, needed_db)
        # coremltools cannot ask for a plan with a hint, and the plan without it would mislead.
        if result.seconds and not option.hinted:
            with suppress(WorkerFailed):  # the times hold without a plan
                return replace(result, ops=worker.prepare("planned_ops", route) or None)
        return result

    def _run(
        self, predict: Callable[[int, Arrays], tuple[Arrays, float]], untimed: list[int], needed_db: float
    ) -> RaceResult:
        lengths = race_lengths(self._package)
        best, worst_db = dict.fromkeys(lengths, math.inf), math.inf
        runs = [(n, None) for n in [lengths[0] - ROUNDS, *untimed]]
        for n, length in [*runs, *((n - less, n) for less in range(ROUNDS) for n in lengths)]:
            inputs = resized_inputs(self._package, self._probe, n)
            with self._timed_run() if length else nullcontext():
                outputs, seconds = predict(n, inputs)
            if n not in self._expected:
                with _engine_in_use:
                    self._expected[n] = self._float32.predict(inputs)
            worst_db = min(worst_db, agreement_db(self._package, self._expected[n], outputs))
            if worst_db < needed_db:
                return RaceResult(agreement_db=max(worst_db, 0))
            if length:
                best[length] = min(best[length], seconds)
        return RaceResult(list(best.values()), max(worst_db, 0))
