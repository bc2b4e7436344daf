"""What the commands that hear share: their options, and how they report a file's troubles."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from sonant.cli.output import warn
from sonant.errors import SonantError

if TYPE_CHECKING:
    from sonant.sound import Embedder, Embedding
    from sonant.sound.decode import Source

FilesArgument = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="Audio files; - is standard input.")
]
HopOption = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="From one 10-second window's start to the next.  [default: 10]"),
]
ChannelOption = Annotated[
    int | None, typer.Option(metavar="N", help="Hear only this channel, counted from 1.  [default: all]")
]
TemplateOption = Annotated[
    str | None,
    typer.Option(metavar="TEXT", help="The caption made of each label.  [default: This is a sound of {}.]"),
]


def source_of(path: str) -> "Source":
    return sys.stdin.buffer if path == "-" else path


def warn_of_loss(path: str, lost_seconds: float) -> None:
    if lost_seconds:
        warn(f"{path}: {lost_seconds:.2f} s of the audio is damaged or missing, and was heard as silence.")


def embed_each(
    embedder: "Embedder", paths: list[str], hop: float | None, channel: int | None = None
) -> Iterator[tuple[str, "Embedding"]]:
    """The files that can be read. The others are reported, and make the command fail at its end."""
    from sonant.sound.windows import WINDOW_SECONDS

    hop = WINDOW_SECONDS if hop is None else hop
    clips = embedder.embed_many(map(source_of, paths), hop, channel=channel, return_errors=True)
    failed = False
    for path, clip in zip(paths, clips, strict=True):
        if isinstance(clip, SonantError):
            warn(f"{path}: {clip}")
            failed = True
        else:
            warn_of_loss(path, clip.lost_seconds)
            yield path, clip
    if failed:
        raise typer.Exit(1)


def span(start: float, end: float) -> str:
    """Times as a player shows them: 1:05.0-1:15.0."""

    def clock(seconds: float) -> str:
        minutes, tenths = divmod(round(seconds * 10), 600)
        whole = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
        return f"{whole}:{tenths / 10:04.1f}"

    return f"{clock(start)}-{clock(end)}"
