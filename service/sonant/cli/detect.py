"""`sonant detect`: what happens when in recordings."""

import io
import sys
from contextlib import suppress
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonant.cli.exclude import ExcludeOption
from sonant.cli.hearing import ChannelOption, OutputOption, TemplateOption, hear_each, span
from sonant.cli.output import JsonFlag, printable, warn
from sonant.errors import InvalidInput
from sonant.files.atomic import atomic_write
from sonant.files.outputs import check_outputs, check_result_file, names_folder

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
        typer.Option(
            "--label",
            "-l",
            metavar="LABEL",
            help="A sound to find, or a taught one.  [default: everyday sounds]",
        ),
    ] = None,
    example: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=FILE", help="A clip of a sound to find. Give a few of each."),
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
    output: OutputOption = None,
    exclude: ExcludeOption = None,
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
    from sonant.sound.detection import THRESHOLD
    from sonant.sound.tables import TABLES
    from sonant.sound.taught.examples import by_label

    name = Format.JSON if as_json and format is None else format or _format_of(output)
    files = [file for path in paths for file in recordings(path, exclude or ())]
    examples = [_pair(each) for each in example or ()]
    detection = Embedder().detection(
        label,
        examples=by_label(examples),
        threshold=THRESHOLD if threshold is None else threshold,
        template=template,
        channel=channel,
    )
    results = hear_each(detection, files)
    clips = [str(clip) for _, clip in examples]
    if name is None:
        _show(results)
    elif output is not None and names_folder(output):
        _write_folder(TABLES[name], results, files, clips, output, channel)
    elif len(files) > 1 and not TABLES[name].holds_many:
        raise InvalidInput(f"The format {name} holds one recording a file. Add -o FOLDER/.")
    elif output is None or output == "-":
        if first := next(results, None):
            TABLES[name].write(sys.stdout, chain([first], results), channel)
    else:
        _write_file(TABLES[name], results, files + clips, Path(output), channel)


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
    for path, detection, _ in results:
        print(printable(path) + ("" if detection.events else "  (no events)"))
        for event in detection.events:
            print(f"  {span(event.start, event.end)}  {event.score:.2f}  {printable(event.label)}")


def _write_folder(
    table: "Table", results: "Results", files: list[str], clips: list[str], output: str, channel: int | None
) -> None:
    from sonant.files.result_folder import ResultFolder

    folder = ResultFolder(output, files, clips, table.suffix)
    check_outputs(files + clips, dict.fromkeys(folder.paths.values()))
    Path(output).mkdir(parents=True, exist_ok=True)
    failed = False
    for path, detection, info in results:
        table.write(text := io.StringIO(), [(path, detection, info)], channel)
        if not folder.save(path, text.getvalue().encode()):
            failed = True
            warn(
                f"{folder.paths[path]} is kept: it has been edited, or may not be from {path} as it is now, "
                "or came from other examples. To get the new table, move it away or choose another folder."
            )
    if failed:
        raise typer.Exit(1)


def _write_file(
    table: "Table", results: "Results", inputs: list[str], path: Path, channel: int | None
) -> None:
    """If no recording can be read, nothing is written, so a table from an earlier run stays."""
    check_result_file(inputs, path)
    first, failed = next(rest := iter(results)), True
    # If some recordings fail, what the others gave is saved before the command exits.
    with (
        atomic_write(path) as file,
        io.TextIOWrapper(file, "utf-8", newline="") as text,
        suppress(typer.Exit),
    ):
        table.write(text, chain([first], rest), channel)
        failed = False
    if failed:
        raise typer.Exit(1)
