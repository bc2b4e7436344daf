"""What the commands that hear share: their options, and how they report a file's troubles."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from sonant.cli.output import progress, warn
from sonant.errors import SonantError

if TYPE_CHECKING:
    from sonant.audio import Source
    from sonant.sound import Classification, Detection, Embedder, Embedding
    from sonant.sound.results import Progress

T = TypeVar("T")
Result = TypeVar("Result", bound="Classification | Detection | Embedding")

FilesArgument = Annotated[list[str], typer.Argument(metavar="FILE", help="Audio files; - is standard input.")]
HopOption = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="From one 10-second window's start to the next.  [default: 10]"),
]
ChannelOption = Annotated[
    int | None, typer.Option(metavar="N", help="Hear only this channel, counted from 1.  [default: all]")
]
TemplateOption = Annotated[
    str | None,
    typer.Option(metavar="TEXT", help="A caption to make of each label, such as 'A recording of {}.'"),
]


def source_of(path: str) -> "Source":
    return sys.stdin.buffer if path == "-" else path


def warn_of_loss(path: str, lost_seconds: float) -> None:
    if lost_seconds:
        warn(f"{path}: {lost_seconds:.2f} s of the audio is damaged or missing, and was heard as silence.")


def readable(paths: Iterable[str], results: Iterable[Result | SonantError]) -> Iterator[tuple[str, Result]]:
    """The files that can be read. The others are reported, and make the command fail at its end."""
    failed = False
    for path, result in zip(paths, results, strict=True):
        if isinstance(result, SonantError):
            warn(f"{path}: {result}")
            failed = True
            continue
        warn_of_loss(path, result.lost_seconds)
        yield path, result
    if failed:
        raise typer.Exit(1)


def embed_each(
    embedder: "Embedder", paths: list[str], hop: float | None, channel: int | None = None
) -> Iterator[tuple[str, "Embedding"]]:
    from sonant.sound.windows import WINDOW_SECONDS

    hop = WINDOW_SECONDS if hop is None else hop
    return readable(
        paths, embedder.embed_many(map(source_of, paths), hop, channel=channel, return_errors=True)
    )


def with_progress(paths: list[str], steps: Iterable["Progress | T"]) -> Iterator[T]:
    """The one result of each file, with a bar meanwhile."""
    from sonant.audio.containers import declared_seconds
    from sonant.sound.results import Progress

    done, shown, seconds = 0, 0.0, None
    with progress("Listening", len(paths)) as advance:
        for step in steps:
            if isinstance(step, Progress):
                if seconds is None:  # a pipe can be read only once
                    seconds = declared_seconds(paths[done]) if Path(paths[done]).is_file() else 0
                reached = done + (min(step.seconds / seconds, 1) if seconds else 0)
            else:
                reached, done, seconds = done + 1, done + 1, None
                yield step
            advance(reached - shown)
            shown = reached


def span(start: float, end: float) -> str:
    """Times as a player shows them: 1:05.0-1:15.0."""

    def clock(seconds: float) -> str:
        minutes, tenths = divmod(round(seconds * 10), 600)
        whole = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
        return f"{whole}:{tenths / 10:04.1f}"

    return f"{clock(start)}-{clock(end)}"
