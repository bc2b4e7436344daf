"""`sonant doctor`: what a bug report needs. It holds no path, key or user text."""

import os
import platform
from importlib.metadata import version
from typing import TYPE_CHECKING

import typer

from sonant import __version__
from sonant.cli.models import BackendOption, Names, PrecisionOption, open_store, print_table

if TYPE_CHECKING:
    from sonant_models import ModelStore

_LIBRARIES = ("numpy", "numba", "coremltools")


def doctor(names: Names = None, backend: BackendOption = None, precision: PrecisionOption = None) -> None:
    """Check each built model on this machine, and print a report to paste into an issue.

    It downloads and builds nothing. The exit status is 1 if a model is damaged or gives wrong answers.

    \b
    Examples:
      sonant doctor
      sonant doctor kokoro --backend numpy
    """
    import milrun

    store = open_store(backend, precision)
    chosen = store.select(names)
    print_table(
        [
            ("sonant", __version__),
            ("platform", platform.platform()),
            ("python", platform.python_version()),
            ("libraries", ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)),
            ("cores", f"{os.cpu_count()}, of which milrun uses {milrun.thread_count()}"),
            ("back end", store.backend),
        ]
    )
    print(flush=True)
    rows = [_examine(store, s.name, s.state, s.precision) for s in store.status() if s.name in chosen]
    print_table([("model", "precision", "result", "device", "agreement", "needed", "time", "why"), *rows])
    if any(row[2] not in ("ok", "not built") for row in rows):
        raise typer.Exit(1)


def _examine(store: "ModelStore", name: str, state: str, precision: str) -> tuple[str, ...]:
    from milrun import ModelError
    from sonant_models import StoreError
    from sonant_models.diagnosis import diagnose

    unknown = ("-",) * 4
    if state != "ready":
        result = "not built" if state == "missing" else state
        return (name, precision, result, *unknown, f"run `sonant models build {name}`")
    try:
        found = diagnose(store, name)
    except (StoreError, ModelError) as error:
        return (name, precision, "failed", *unknown, str(error).replace(str(store.home), "SONANT_HOME"))
    figures = (f"{found.agreement_db:.0f} dB", f"{found.tolerance_db:g} dB", f"{found.milliseconds:.1f} ms")
    return (name, precision, "ok" if found.healthy else "wrong", found.device, *figures, found.reason)
