"""`sonant classify`: which of some labels each file sounds like."""

from typing import TYPE_CHECKING, Annotated

import typer

from sonant.cli.hearing import ChannelOption, FilesArgument, HopOption, TemplateOption, embed_each, span
from sonant.cli.output import JsonFlag, print_json, printable

__all__ = ["classify", "span"]

if TYPE_CHECKING:
    from sonant.sound import Classification


def classify(
    files: FilesArgument,
    label: Annotated[
        list[str],
        typer.Option("--label", "-l", metavar="LABEL", help="A sound to listen for. Give two or more."),
    ],
    hop: HopOption = None,
    template: TemplateOption = None,
    channel: ChannelOption = None,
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
    from sonant.sound.results import as_record

    embedder = Embedder()
    labels = embedder.labels(label, TEMPLATE if template is None else template)
    for path, clip in embed_each(embedder, files, hop, channel):
        result = labels.classify(clip)
        if as_json:
            print_json({"path": path, **as_record(result)})
        else:
            _show(path, result)


def _show(path: str, result: "Classification") -> None:
    print(printable(path))
    for each in result.scores:
        print(f"  {each.score:.3f}  {printable(each.label)}")
    if len(result.windows) > 1:
        for window in result.windows:
            best = window.scores[0]
            print(f"    {span(window.start, window.end)}  {best.score:.3f}  {printable(best.label)}")
