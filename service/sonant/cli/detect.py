"""`sonant detect`: what happens when in recordings."""

import io
import os
import sys
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonant.cli.hearing import ChannelOption, TemplateOption, readable, source_of, span, with_progress
from sonant.cli.output import JsonFlag, printable
from sonant.errors import InvalidInput, NotFound
from sonant.files.atomic import atomic_write

if TYPE_CHECKING:
    from sonant.sound.tables import Results, Table


class Format(StrEnum):
    JSON = "json"
    CSV = "csv"
    AUDACITY = "audacity"
    RAVEN = "raven"


def detect(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH", help="Audio files or folders; - is standard input.")
    ],
    label: Annotated[
        list[str] | None,
        typer.Option("--label", "-l", metavar="LABEL", help="A sound to find.  [default: everyday sounds]"),
    ] = None,
    example: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=FILE", help="A clip of a sound to find. Give one to five of each."),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="SCORE", help="Lower finds more, and errs more.  [default: 0.5]")
    ] = None,
    template: TemplateOption = None,
    channel: ChannelOption = None,
    format: Annotated[
        Format | None,
        typer.Option(metavar="FORMAT", case_sensitive=False, help=f"One of {', '.join(Format)}."),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="PATH", help="A file, or a folder for one file a recording."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find sounds in recordings, with their times.

    \b
    Examples:
      sonant detect night.m4a
      sonant detect night.m4a -l "dog barking" -l siren --format audacity -o night.txt
      sonant detect recordings --example gate=gate.wav --format raven -o tables/
    """
    from sonant.files.folders import recordings
    from sonant.sound import Embedder
    from sonant.sound.detection import THRESHOLD, detect_each, with_events
    from sonant.sound.examples import by_label
    from sonant.sound.tables import TABLES

    name = Format.JSON if as_json and format is None else format or _format_of(output)
    files = [file for path in paths for file in recordings(path)]
    if name is not None:
        _check_output(output or "-", name, files)
    examples = [_pair(each) for each in example or ()]
    steps = detect_each(
        Embedder().encoder,
        map(source_of, files),
        label,
        examples=by_label(examples),
        threshold=THRESHOLD if threshold is None else threshold,
        template=template,
        channel=channel,
    )
    failures: list[typer.Exit] = []

    def results() -> "Results":
        try:
            yield from readable(files, with_progress(files, with_events(steps)))
        except typer.Exit as failure:  # what the other files gave is written first
            failures.append(failure)

    if name is None:
        _show(results())
    else:
        _write(TABLES[name], results(), files, output or "-", channel)
    if failures:
        raise failures[0]


def _format_of(output: str | None) -> Format | None:
    if output is None:
        return None
    if (suffix := Path(output).suffix.lower()) not in (".json", ".jsonl", ".csv"):
        raise InvalidInput(f"The name {output} does not tell the format. Add --format {'|'.join(Format)}.")
    return Format.CSV if suffix == ".csv" else Format.JSON


def _pair(example: str) -> tuple[str, Path]:
    label, _, path = example.partition("=")
    if not path:
        raise InvalidInput(f"--example takes a label and a file, as in gate=gate.wav, not {example!r}.")
    return label, Path(path).expanduser()  # a shell may leave ~ alone after =


def _show(results: "Results") -> None:
    for path, detection in results:
        print(printable(path) + ("" if detection.events else "  (no events)"))
        for event in detection.events:
            print(f"  {span(event.start, event.end)}  {event.score:.2f}  {printable(event.label)}")


def _write(table: "Table", results: "Results", files: list[str], output: str, channel: int | None) -> None:
    """Nothing is written for a file that fails, so a table from an earlier run stays."""
    if _is_folder(output):
        root = os.path.commonpath([os.path.abspath(Path(file).parent) for file in files])  # noqa: PTH100
        for result in results:
            target = Path(output, os.path.relpath(result[0], root) + table.suffix)
            target.parent.mkdir(parents=True, exist_ok=True)
            _save(table, [result], target, channel)
    elif first := next(rest := iter(results), None):
        if output == "-":
            table.write(sys.stdout, chain([first], rest), channel)
        else:
            _save(table, chain([first], rest), Path(output), channel)


def _save(table: "Table", results: "Results", path: Path, channel: int | None) -> None:
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        table.write(text, results, channel)
        text.detach()


def _is_folder(output: str) -> bool:
    """One that exists, ends in a slash, or is new and has no extension."""
    if output == "-":
        return False
    path = Path(output)
    return path.is_dir() or output.endswith("/") or not (path.suffix or path.exists())


def _check_output(output: str, name: Format, files: list[str]) -> None:
    """Before the work, which may take long."""
    from sonant.files.folders import is_named_as_recording
    from sonant.sound.tables import TABLES

    if _is_folder(output):
        Path(output).mkdir(parents=True, exist_ok=True)
    elif len(files) > 1 and not TABLES[name].holds_many:
        raise InvalidInput(f"The format {name} holds one recording a file. Add -o FOLDER/.")
    elif output == "-":
        return
    elif is_named_as_recording(output) or Path(output).resolve() in (Path(file).resolve() for file in files):
        raise InvalidInput(f"{output} is a recording's name, and the table would replace it. Choose another.")
    elif not Path(output).parent.is_dir():
        raise NotFound(f"The folder of {output} does not exist. Create it first.")
