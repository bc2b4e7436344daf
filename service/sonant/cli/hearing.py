"""What the commands that hear share: their options, and how they report a file's troubles."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from sonant.cli.output import progress, warn

if TYPE_CHECKING:
    from sonant.audio import AudioInfo, Source
    from sonant.sound import Analysis

Result = TypeVar("Result")

FilesArgument = Annotated[list[str], typer.Argument(metavar="FILE", help="Audio files; - is standard input.")]
HopOption = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="From one 10-second window's start to the next.  [default: 10]"),
]
ChannelOption = Annotated[
    int | None, typer.Option(metavar="N", help="Hear only this channel, counted from 1.  [default: all]")
]
OutputOption = Annotated[
    str | None,
    typer.Option("--output", "-o", metavar="PATH", help="A file, or a folder for one file a recording."),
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


def hear_each(
    analysis: "Analysis[Any, Result]", paths: list[str], *, bar: bool = True, activity: str = "Listening"
) -> Iterator[tuple[str, Result, "AudioInfo"]]:
    """The result of each file that can be read. The others are reported, and fail the command at its end."""
    from sonant.audio.containers import declared_seconds

    bar = bar and sys.stderr.isatty()
    done, shown, seconds, failed = 0, 0.0, None, False
    with progress(activity, len(paths)) if bar else nullcontext(lambda _: None) as advance:
        for step in analysis.batch_job([source_of(path) for path in paths]).steps():
            for outcome in step.items:
                path, done, seconds = paths[done], done + 1, None
                if outcome.result is None:
                    warn(f"{path}: {outcome.error}")
                    failed = True
                else:
                    warn_of_loss(path, outcome.info.lost_seconds)
                    yield path, outcome.result, outcome.info
            if bar and step.position and seconds is None:  # a pipe can be read only once
                seconds = declared_seconds(paths[done]) if Path(paths[done]).is_file() else 0
            reached = done + (min(step.position / seconds, 1) if seconds else 0)
            advance(reached - shown)
            shown = reached
    if failed:
        raise typer.Exit(1)


def clock(seconds: float) -> str:
    """A time as a player shows it: 1:05.0."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    whole = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{whole}:{tenths / 10:04.1f}"


def span(start: float, end: float) -> str:
    return f"{clock(start)}-{clock(end)}"
