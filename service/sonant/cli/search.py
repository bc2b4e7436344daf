"""`sonant search`: find sounds in an index."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonant.cli.embed import SOME_FAILED_STATUS
from sonant.cli.hearing import source_of, span
from sonant.cli.index import INDEX_HELP, open_index
from sonant.cli.output import JsonFlag, print_json, printable, warn
from sonant.errors import SonantError

if TYPE_CHECKING:
    from sonant.index import Hit

_COPIES_SHOWN = 3


def search(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="TEXT", help='A sound, a name, or what is said. "Quotes" are exact.'),
    ] = None,
    like: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE...", help="Examples, with or without words; - is standard input."),
    ] = None,
    index: Annotated[Path | None, typer.Option("--index", metavar="INDEX", help=INDEX_HELP)] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="SOURCE", help="sound, name, tags or words. Repeatable.  [default: all]"),
    ] = None,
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
    export: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write each hit's moment here, as WAV.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the files, and the moments within them, that best match a text, examples or both.

    \b
    Examples:
      sonant search "dog barking" --index sounds.index
      sonant search "door slam" --index sounds.index --under sounds/foley --max-duration 3
      sonant search '"see you tomorrow"' --index sounds.index --by words --export clips
      sonant search distant --like dog.ogg wolf.ogg --index sounds.index --json
    """
    # An option takes one value, so the rest of `--like kicks/*.wav` comes among the words.
    files = [word for word in words or () if like and _is_file_name(word)]
    opened = open_index(index, "with --index INDEX")
    hits = opened.search(
        " ".join(word for word in words or () if word not in files),
        limit,
        like=[source_of(path) for path in [*(like or ()), *files]],
        by=by,
        channel=channel,
        under=under,
        min_duration=min_duration,
        max_duration=max_duration,
    )
    unwritten = 0
    for hit in hits:
        written = None
        try:
            written = str(opened.export(hit, export)) if export else None
        except SonantError as error:  # one unplugged drive should not cost the other hits
            warn(f"{hit.path}: {error}")
            unwritten += 1
        if as_json:
            print_json(asdict(hit) | ({"exported": written} if export else {}))
        else:
            _show(hit, written)
    if not hits:
        warn("No indexed file matches and passes the filters. `sonant index` says what it holds.")
    elif all(hit.weak for hit in hits):
        warn("Nothing matches well, so these are only the nearest. Describe sounds in English.")
    if "words" in ",".join(by or ()) and not opened.describe().words:
        warn("This index has no spoken words. Add them with `sonant embed FOLDER -o INDEX --words`.")
    if unwritten:
        raise typer.Exit(SOME_FAILED_STATUS)


def _show(hit: "Hit", written: str | None) -> None:
    lead = f"{hit.score:6.3f}  {span(hit.start, hit.end)}  "
    print(f"{lead}{printable(hit.path)}  ({'weak: ' * hit.weak}{', '.join(hit.matched)})")
    notes = [
        ("said", hit.sentence),
        ("tag", hit.tag),
        *(("also", each) for each in hit.copies[:_COPIES_SHOWN]),
    ]
    if len(hit.copies) > _COPIES_SHOWN:
        notes.append(("and", f"{len(hit.copies) - _COPIES_SHOWN:,} more, which --json lists"))
    for label, note in [*notes, ("wrote", written)]:
        if note:
            print(f"{label:>{len(lead) - 1}} {printable(note)}")


def _is_file_name(word: str) -> bool:
    """A plain word stays a word, even beside a file of that name."""
    from sonant.files.folders import is_named_as_recording

    return (
        word == "-" or is_named_as_recording(word) or (("." in word or "/" in word) and Path(word).is_file())
    )
