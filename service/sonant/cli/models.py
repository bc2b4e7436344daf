"""`sonant models`: the packages in the store."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonant.cli.output import JsonFlag, examples, print_json
from sonant.errors import InvalidInput, NotFound
from sonant.settings import Settings

if TYPE_CHECKING:
    from sonant_models import ModelStore

_NAMES_HELP = "Models, or a family: clap or kokoro."
Names = Annotated[list[str] | None, typer.Argument(help=f"{_NAMES_HELP} All by default.", show_default=False)]
BackendOption = Annotated[str | None, typer.Option("--backend", help="auto, coreml or numpy.")]
PrecisionOption = Annotated[
    str | None,
    typer.Option("--precision", help="float32, float16 or palette8. The back end's own by default."),
]

app = typer.Typer(
    help="List, build, verify, remove, export and import the models.",
    epilog=examples(
        "sonant models", "sonant models build kokoro", "sonant models export clap_audio -o Models"
    ),
    rich_markup_mode=None,
)


def open_store(backend: str | None = None, precision: str | None = None) -> "ModelStore":
    return Settings.from_flags(backend=backend, precision=precision).store


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def choose(store: "ModelStore", names: list[str] | None) -> list[str]:
    """The models that `names` stand for."""
    families = {name: {name, name.partition("_")[0]} for name in store.packages}
    if unknown := set(names or ()).difference(*families.values()):
        raise NotFound(f"There is no model {min(unknown)!r}. The models are {', '.join(families)}.")
    return [name for name, aliases in families.items() if not names or aliases.intersection(names)]


@app.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, as_json: JsonFlag = False) -> None:
    if context.invoked_subcommand is None:
        list_models(as_json)


@app.command("list")
def list_models(as_json: JsonFlag = False, precision: PrecisionOption = None) -> None:
    """Show each model's state, precision and size. --json adds the signatures."""
    statuses = open_store(precision=precision).status()
    if as_json:
        for status in statuses:
            print_json(asdict(status))
    else:
        rows = [
            (s.name, s.state, s.precision, f"{s.bytes / 1e6:.1f} MB" if s.bytes else "-") for s in statuses
        ]
        print_table([("model", "state", "precision", "size"), *rows])


@app.command()
def build(names: Names = None, backend: BackendOption = None, precision: PrecisionOption = None) -> None:
    """Download and build now instead of on first use. After this, no network is needed."""
    store = open_store(backend, precision)
    for name in choose(store, names):
        store.prepare(name, thorough=True)
        if store.backend == "coreml":
            store.load(name)
        print(f"{name} is ready.", flush=True)


@app.command()
def verify(names: Names = None, precision: PrecisionOption = None) -> None:
    """Read every byte of the built models, and have Core ML's devices checked again on next use."""
    store = open_store(precision=precision)
    states = {name: store.entry(name).state(thorough=True) for name in choose(store, names)}
    for name in states:
        store.forget_checks(name)
    print_table(list(states.items()))
    if damaged := " ".join(name for name, state in states.items() if state == "damaged"):
        raise InvalidInput(f"Some files have changed. To repair them, run `sonant models build {damaged}`.")


@app.command()
def remove(names: Annotated[list[str], typer.Argument(help=_NAMES_HELP)]) -> None:
    """Delete every copy of the models, imported ones too. They are built again when next used."""
    store = open_store()
    for name in choose(store, names):
        store.remove(name)
        print(f"{name} is removed.")


@app.command()
def export(
    names: Annotated[list[str], typer.Argument(help=_NAMES_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write into.")] = Path(),
    precision: Annotated[str, typer.Option(help="float32, float16 or palette8.")] = "float16",
) -> None:
    """Copy the models out as mlpackages, for Xcode."""
    store = open_store(precision=precision)
    targets = {name: output / f"{name}{store.entry(name).model.suffix}" for name in choose(store, names)}
    if taken := [path for path in targets.values() if path.exists()]:
        raise InvalidInput(f"{taken[0]} exists already. Move it, or give another folder with -o.")
    output.mkdir(parents=True, exist_ok=True)
    for name, target in targets.items():
        source = store.prepare(name).model
        with tempfile.TemporaryDirectory(prefix=".", dir=output) as scratch:
            shutil.copytree(source, Path(scratch, target.name)).rename(target)
        print(target, flush=True)


@app.command("import")
def import_model(
    name: Annotated[str, typer.Argument(help="The model to stand in for.")],
    path: Annotated[Path, typer.Argument(help="An .mlpackage or .mlmodelc with the same signature.")],
) -> None:
    """Use a copy of your own package in place of a built one, until `sonant models remove NAME`."""
    open_store().take_in(name, path)
    print(f"{name} now comes from {path}. A running server takes it up when it restarts.")
