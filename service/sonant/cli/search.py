"""`sonant search`: find sounds in an index."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from sonant.cli.classify import span
from sonant.cli.output import JsonFlag, print_json, printable
from sonant.errors import InvalidInput


def search(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]", help="A description of the sound.")
    ] = None,
    like: Annotated[str | None, typer.Option(metavar="FILE", help="An example to search by instead.")] = None,
    index: Annotated[
        Path | None, typer.Option("--index", metavar="INDEX", help="The index.  [default: $SONANT_INDEX]")
    ] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", help="How many hits to show.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """List the files, and the times within them, that best match a description or an example.

    \b
    Examples:
      sonant search "dog barking" --index sounds.index
      sonant search --like dog.ogg --index sounds.index --json
    """
    if bool(words) == (like is not None):
        raise InvalidInput("Give either a description or --like FILE.")
    from sonant.index import Index
    from sonant.settings import Settings
    from sonant.sound import Embedder

    settings = Settings.from_flags(index=index)
    if settings.index is None:
        raise InvalidInput("Name the index with --index INDEX. `sonant embed FOLDER -o INDEX` makes one.")
    library = Index(settings.index, Embedder(settings))
    if like is None:
        hits = library.search(" ".join(words or ()), limit)
    else:
        hits = library.search_like(sys.stdin.buffer if like == "-" else like, limit)
    for hit in hits:
        if as_json:
            print_json(asdict(hit))
        else:
            print(f"{hit.score:6.3f}  {span(hit.start, hit.end)}  {printable(hit.path)}")
