"""`sonant doctor`: what a bug report needs. It holds no path, key or user text."""

import json
import os
import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import TYPE_CHECKING, Annotated

import typer

from sonant import __version__
from sonant.cli.models import BackendOption, Names, PrecisionOption, open_store, print_table
from sonant.settings import Settings

if TYPE_CHECKING:
    from sonant.models.timing import Speed
    from sonant_models import ModelStore

_LIBRARIES = ("numpy", "numba", "coremltools")
_COLUMNS = ("model", "precision", "result", "device", "ops", "agreement", "needed", "time", "why")


def doctor(
    names: Names = None,
    speed: Annotated[
        bool, typer.Option("--speed", help="Time each model on each device, then each whole job.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as one JSON object.")] = False,
    backend: BackendOption = None,
    precision: PrecisionOption = None,
) -> None:
    """Check each built model on this machine, and print a report to paste into an issue.

    It downloads nothing. The exit status is 1 if a model is damaged or gives wrong answers.

    \b
    Examples:
      sonant doctor
      sonant doctor kokoro --backend numpy
      sonant doctor --speed --json
    """
    store = open_store(backend, precision)
    chosen, machine = store.select(names), _machine(store)
    if not as_json:
        print_table([(key.replace("_", " "), value) for key, value in machine.items()])
        print(flush=True)
    if speed:
        from sonant.models.timing import measure_speed

        found = measure_speed(Settings.from_flags(backend=backend, precision=precision), chosen)
        if as_json:
            print(json.dumps(machine | asdict(found)))
        else:
            _print_speed(found)
        return
    rows = [_examine(store, s.name, s.state, s.precision) for s in store.status() if s.name in chosen]
    if as_json:
        print(json.dumps({**machine, "models": [dict(zip(_COLUMNS, row, strict=True)) for row in rows]}))
    else:
        print_table([_COLUMNS, *rows])
    if any(row[2] not in ("ok", "not built") for row in rows):
        raise typer.Exit(1)


def _machine(store: "ModelStore") -> dict[str, str]:
    import milrun
    from sonant_models.coreml.system import chip, macos_version

    return {
        "sonant": __version__,
        "platform": f"macOS {macos_version()}, {chip()}" if macos_version() else platform.platform(),
        "python": platform.python_version(),
        "libraries": ", ".join(f"{name} {version(name)}" for name in _LIBRARIES),
        "cores": f"{os.cpu_count()}, of which milrun uses {milrun.thread_count()}",
        "back_end": store.backend,
    }


def _print_speed(found: "Speed") -> None:
    rows = [("model", "lengths", "device", "chosen", "result")]
    for name, stage in found.stages.items():
        lengths = f"{' and '.join(map(str, stage.lengths))} {stage.unit}" if stage.unit else "fixed"
        for device, result in stage.results.items():
            label = f"{device} ({stage.products})" if device == "milrun" else device
            rows.append((name, lengths, label, "yes" if device == stage.choice else "", str(result)))
    print_table(rows)
    print()
    jobs = {
        "speech": found.speech_times_real_time,
        "embedding": found.embedding_times_real_time,
        "transcription": found.transcription_times_real_time,
    }
    print_table([(job, f"{x:.1f} times real time" if x else "not timed") for job, x in jobs.items()])


def _examine(store: "ModelStore", name: str, state: str, precision: str) -> tuple[str, ...]:
    from milrun import MilrunError
    from sonant_models import StoreError
    from sonant_models.coreml.race import describe_ops
    from sonant_models.diagnosis import diagnose

    unknown = ("-",) * 5
    if state != "ready":
        result = "not built" if state == "missing" else state
        cure = "import it again" if precision == "imported" else f"run `sonant models build {name}`"
        return (name, precision, result, *unknown, cure)
    try:
        found = diagnose(store, name)
    except (StoreError, MilrunError) as error:
        cause = str(error).replace(str(store.home), "SONANT_HOME")
        cause = cause.replace(str(store.layout.data.parent), "SONANT_DATA_DIR")
        return (name, precision, "failed", *unknown, cause)
    figures = (f"{found.agreement_db:.0f} dB", f"{found.tolerance_db:g} dB", f"{found.milliseconds:.1f} ms")
    placement = (found.device, describe_ops(found.ops) if found.ops else "-")
    return (name, precision, "ok" if found.healthy else "wrong", *placement, *figures, found.reason)
