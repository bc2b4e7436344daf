"""`sonant embed`: vectors of files, or an index of folders."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sonant.cli.output import print_json, progress, warn
from sonant.errors import InvalidInput, SonantError

if TYPE_CHECKING:
    from sonant.sound import Embedder, Embedding

HopOption = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="From one 10-second window's start to the next.  [default: 10]"),
]


def embed(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Audio files (- is standard input) or, with -o, folders."),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="INDEX", help="Create or update this index.")
    ] = None,
    hop: HopOption = None,
    windows: Annotated[bool, typer.Option("--windows", help="Also print each window's vector.")] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Drop from the index all that is outside PATH.")
    ] = False,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Index on this Ray cluster.")] = None,
) -> None:
    """Print a JSON line with the vector of each file, or index folders for search.

    \b
    Examples:
      sonant embed dog.ogg rain.ogg
      sonant embed sounds -o sounds.index
    """
    if output is not None:
        _index(paths, output, hop, prune, ray)
        return
    if prune or ray:
        raise InvalidInput("--prune and --ray are for building an index. Add -o INDEX.")
    if folder := next((path for path in paths if Path(path).is_dir()), None):
        raise InvalidInput(f"{folder} is a folder. To index it, add -o INDEX.")
    from sonant.sound import Embedder

    for path, clip in embed_each(Embedder(), paths, hop):
        record = {"path": path, "duration": clip.duration, "embedding": clip.embedding.tolist()}
        if windows:
            record["windows"] = [vars(each) | {"embedding": each.embedding.tolist()} for each in clip.windows]
        print_json(record)


def embed_each(
    embedder: "Embedder", paths: list[str], hop: float | None
) -> Iterator[tuple[str, "Embedding"]]:
    """The files that can be read. The others are reported, and make the command fail at its end."""
    from sonant.sound.windows import WINDOW_SECONDS

    sources = (sys.stdin.buffer if path == "-" else path for path in paths)
    clips = embedder.embed_many(sources, WINDOW_SECONDS if hop is None else hop, return_errors=True)
    failed = False
    for path, clip in zip(paths, clips, strict=True):
        if isinstance(clip, SonantError):
            warn(f"{path}: {clip}")
            failed = True
        else:
            yield path, clip
    if failed:
        raise typer.Exit(1)


def _index(paths: list[str], output: Path, hop: float | None, prune: bool, ray: str | None) -> None:
    from sonant.index import Index, Watcher

    watcher = Watcher(lambda path, reason: warn(f"{path}: {reason}"), partial(progress, "Embedding"))
    with redirect_stdout(sys.stderr):  # where Ray prints its notices
        summary = Index(output).update(paths, hop=hop, prune=prune, ray=ray, watcher=watcher)
    print(", ".join(f"{count:,} {what}" for what, count in asdict(summary).items()))
    if summary.unreadable and not (summary.embedded or summary.unchanged):
        raise typer.Exit(1)
