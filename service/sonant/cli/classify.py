"""`sonant classify`: which of some labels each file sounds like."""

from typing import TYPE_CHECKING, Annotated

import typer

from sonant.cli.hearing import (
    ChannelOption,
    FilesArgument,
    HopOption,
    TemplateOption,
    hear_each,
    span,
)
from sonant.cli.output import JsonFlag, print_json, printable

if TYPE_CHECKING:
    from sonant.sound import Classification


def classify(
    files: FilesArgument,
    label: Annotated[
        list[str] | None,
        typer.Option("--label", "-l", metavar="LABEL", help="Give two or more.  [default: everyday sounds]"),
    ] = None,
    hop: HopOption = None,
    template: TemplateOption = None,
    channel: ChannelOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Score labels for each file and, in files over 10 seconds, for each window.

    \b
    Examples:
      sonant classify dog.ogg
      sonant classify dog.ogg rain.ogg --label dog --label rain
      sonant classify night.m4a -l "dog barking" -l traffic -l silence --hop 2 --json
    """
    from sonant.sound import Embedder
    from sonant.sound.results import as_record
    from sonant.sound.windows import WINDOW_SECONDS

    hop = WINDOW_SECONDS if hop is None else hop
    for path, result, _ in hear_each(Embedder().classification(label, hop, template, channel=channel), files):
        if as_json:
            print_json({"path": path, **as_record(result)})
        else:
            _show(path, result)


def _show(path: str, result: "Classification") -> None:
    print(printable(path) + ("" if result.fits else "  (no label fits)"))
    for each in result.scores:
        print(f"  {each.score:.3f}  {printable(each.label)}")
    if len(result.windows) > 1:
        for window in result.windows:
            best = window.scores[0]
            heard = f"{best.score:.3f}  {printable(best.label)}" if window.fits else "no label fits"
            print(f"    {span(window.start, window.end)}  {heard}")
