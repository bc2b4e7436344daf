"""`sonant search`: find sounds in an index."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from sonant.cli.hearing import source_of, span
from sonant.cli.index import INDEX_HELP, open_index
from sonant.cli.output import JsonFlag, print_json, printable, warn

_COPIES_SHOWN = 3


def search(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="TEXT", help="A description of the sound.")
    ] = None,
    like: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE...", help="Examples, with or without words; - is standard input."),
    ] = None,
    index: Annotated[Path | None, typer.Option("--index", metavar="INDEX", help=INDEX_HELP)] = None,
    under: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="Only files in this folder, or this one file.")
    ] = None,
    min_duration: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Only files at least this long.")
    ] = None,
    max_duration: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Only files at most this long.")
    ] = None,
    channel: Annotated[
        int | None, typer.Option(metavar="N", help="Hear only this channel of the examples, counted from 1.")
    ] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", metavar="N", help="How many hits to show.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """List the files, and the moments within them, that best match a description, examples or both.

    \b
    Examples:
      sonant search "dog barking" --index sounds.index
      sonant search "door slam" --index sounds.index --under sounds/foley --max-duration 3
      sonant search distant --like dog.ogg wolf.ogg --index sounds.index --json
    """
    # An option takes one value, so the rest of `--like kicks/*.wav` comes among the words.
    files = [word for word in words or () if like and _is_file_name(word)]
    hits = open_index(index, "with --index INDEX").search(
        " ".join(word for word in words or () if word not in files),
        limit,
        like=[source_of(path) for path in [*(like or ()), *files]],
        channel=channel,
        under=under,
        min_duration=min_duration,
        max_duration=max_duration,
    )
    for hit in hits:
        if as_json:
            print_json(asdict(hit))
            continue
        lead = f"{hit.score:6.3f}  {span(hit.start, hit.end)}  "
        print(lead + printable(hit.path))
        for copy in hit.copies[:_COPIES_SHOWN]:
            print(f"{'also ':>{len(lead)}}{printable(copy)}")
        if len(hit.copies) > _COPIES_SHOWN:
            print(f"{'and ':>{len(lead)}}{len(hit.copies) - _COPIES_SHOWN:,} more, which --json lists")
    if not hits:
        warn("No indexed file passes the filters, or the index is empty. `sonant index` says what it holds.")


def _is_file_name(word: str) -> bool:
    """A plain word stays a word, even beside a file of that name."""
    from sonant.files.folders import is_named_as_recording

    return (
        word == "-" or is_named_as_recording(word) or (("." in word or "/" in word) and Path(word).is_file())
    )
