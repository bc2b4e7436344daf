"""`sonant sounds`: teaching sounds by example."""

from typing import TYPE_CHECKING, Annotated

import typer

from sonant.cli.hearing import source_of
from sonant.cli.output import JsonFlag, examples, print_json, printable, warn

if TYPE_CHECKING:
    from sonant.sound import TaughtSound

_TEACH = "sonant sounds teach gate gate1.wav gate2.wav gate3.wav --not door.wav"

app = typer.Typer(help="List, teach and remove sounds of your own.", epilog=examples("sonant sounds", _TEACH))


@app.callback(invoke_without_command=True)
def list_sounds(context: typer.Context, as_json: JsonFlag = False) -> None:
    if context.invoked_subcommand:
        return
    from sonant.sound import Embedder

    embedder = Embedder()
    if not (sounds := embedder.sounds()):
        warn("No sound has been taught. `sonant sounds teach NAME FILE...` saves one.")
    for sound in sounds:
        _show(sound, as_json)
        if sound.model != embedder.model:
            warn(f"{sound.name!r} was taught under another model. To use it, teach it again with --replace.")


@app.command(epilog=examples(_TEACH, "sonant detect night.m4a --label gate"))
def teach(
    name: Annotated[str, typer.Argument(help="What the sound is to be called as a label.")],
    paths: Annotated[list[str], typer.Argument(metavar="FILE", help="Clips of it, or folders of them.")],
    counter: Annotated[
        list[str] | None,
        typer.Option("--not", metavar="FILE", help="A clip or a folder that it should not be taken for."),
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a saved sound of that name.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Save a sound, and say how well it is told apart on clips held out."""
    from sonant.files.folders import recordings
    from sonant.sound import Embedder

    clips, against = (
        [source_of(file) for path in given for file in recordings(path, ())]
        for given in (paths, counter or ())
    )
    _show(Embedder().teach(name, clips, against, replace=replace), as_json)


@app.command(epilog=examples("sonant sounds remove gate"))
def remove(name: Annotated[str, typer.Argument(help="A taught sound.")]) -> None:
    """Delete a taught sound."""
    from sonant.sound import Embedder

    Embedder().remove_sound(name)


def _show(sound: "TaughtSound", as_json: bool) -> None:
    from sonant.sound.results import as_record

    if as_json:
        print_json(as_record(sound))
        return
    own, counter, others = sound.own, sound.counter_examples, sound.others
    print(printable(sound.name))
    if own.tried:
        print(f"  found {own.matched} of its {own.tried} clips, each held out")
    else:
        print("  has one clip, so none could be held out")
    if counter.tried:
        print(f"  mistook {counter.matched} of {counter.tried} counter-examples for it")
    print(f"  mistook {others.matched} of {others.tried} other sounds for it")
