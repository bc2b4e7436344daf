"""`sonant index`: say what an index holds, or drop a folder from it."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonant.cli.output import JsonFlag, print_json, printable, progress, warn
from sonant.errors import InvalidInput

if TYPE_CHECKING:
    from sonant.index import Index

INDEX_HELP = "The index's folder.  [default: $SONANT_INDEX]"


def index(
    path: Annotated[Path | None, typer.Argument(metavar="INDEX", help=INDEX_HELP)] = None,
    forget: Annotated[
        list[str] | None,
        typer.Option(metavar="FOLDER", help="Drop this folder or file from the index. Repeatable."),
    ] = None,
    duplicates: Annotated[
        bool, typer.Option("--duplicates", help="List copies, and one sound in several formats or levels.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Say what an index holds, and which files could not be read. Or list its duplicates, or drop a folder.

    \b
    Examples:
      sonant index sounds.index
      sonant index sounds.index --json
      sonant index sounds.index --duplicates
      sonant index sounds.index --forget /Volumes/Old
    """
    opened = open_index(path, "as INDEX")
    if forget and duplicates:
        raise InvalidInput("--duplicates only lists, and --forget drops. Give one at a time.")
    if duplicates:
        _list_duplicates(opened, as_json)
        return
    if forget:
        count = opened.forget(forget)
        print(json.dumps({"forgotten": count}) if as_json else f"{count:,} forgotten")
        return
    held = opened.describe()
    if as_json:
        print_json(asdict(held))
        return
    facts = {
        "folder": held.folder or "",
        "files": f"{held.files:,}",
        "hours": f"{held.hours:,.2f}",
        "windows": f"{held.windows:,}, one every {held.hop:g} s",
        "words": f"indexed for {held.words:,} files",
        "model": held.model,
        "format": str(held.format),
        "not audio": f"{held.not_audio:,}",
    }
    for name, fact in facts.items():
        print(f"{name:<11}{printable(fact)}")
    lists = {
        "damaged": [f"{each.path}: {each.lost_seconds:.2f} s heard as silence" for each in held.damaged],
        "failed": [f"{each.path}: {each.reason}" for each in held.failed],
    }
    for name, lines in lists.items():
        print(f"{name:<11}{len(lines):,}", *(f"  {printable(line)}" for line in lines), sep="\n")


def _list_duplicates(opened: "Index", as_json: bool) -> None:
    job, done = opened.duplicates_job(), 0.0
    with progress("Comparing", 1) as advance:
        for step in job.steps():
            advance(max(step.position - done, 0))
            done = max(step.position, done)
    for group in job.result():
        if as_json:
            print_json(asdict(group))
            continue
        for number, (first, *copies) in enumerate(group.files):
            print(f"{'same sound' if number else f'{group.duration:.2f} s':>10}  {printable(first)}")
            for copy in copies:
                print(f"{'its copy':>10}  {printable(copy)}")
        print()
    if not job.result():
        warn("The index holds no duplicates.")


def open_index(path: Path | None, how_to_name: str) -> "Index":
    from sonant.index import Index
    from sonant.settings import Settings
    from sonant.sound import Embedder

    settings = Settings.from_flags(index=path)
    if settings.index is None:
        raise InvalidInput(f"Name the index {how_to_name}. `sonant embed FOLDER -o INDEX` makes one.")
    return Index(settings.index, Embedder(settings))
