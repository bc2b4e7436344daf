"""`sonant classify`: which of some labels each file sounds like."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from sonant.cli.embed import HopOption, embed_each
from sonant.cli.output import JsonFlag, print_json, printable

if TYPE_CHECKING:
    from sonant.sound import Classification


def classify(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Audio files; - is standard input.")],
    label: Annotated[
        list[str], typer.Option("--label", "-l", help="A sound to listen for. Give two or more.")
    ],
    hop: HopOption = None,
    template: Annotated[
        str | None, typer.Option(help="The caption made of each label.  [default: This is a sound of {}.]")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Score labels for each file and, in files over 10 seconds, for each window.

    \b
    Examples:
      sonant classify dog.ogg rain.ogg --label dog --label rain
      sonant classify night.m4a -l "dog barking" -l traffic -l silence --hop 2 --json
    """
    from sonant.sound import Embedder
    from sonant.sound.labels import TEMPLATE

    embedder = Embedder()
    labels = embedder.labels(label, TEMPLATE if template is None else template)
    for path, clip in embed_each(embedder, files, hop):
        result = labels.classify(clip)
        if as_json:
            print_json({"path": path, **asdict(result)})
        else:
            _show(path, result)


def span(start: float, end: float) -> str:
    """Times as a player shows them: 1:05.0-1:15.0."""

    def clock(seconds: float) -> str:
        minutes, tenths = divmod(round(seconds * 10), 600)
        whole = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
        return f"{whole}:{tenths / 10:04.1f}"

    return f"{clock(start)}-{clock(end)}"


def _show(path: str, result: "Classification") -> None:
    print(printable(path))
    for each in result.scores:
        print(f"  {each.score:.3f}  {printable(each.label)}")
    if len(result.windows) > 1:
        for window in result.windows:
            best = window.scores[0]
            print(f"    {span(window.start, window.end)}  {best.score:.3f}  {printable(best.label)}")
