"""`sonant voices`."""

from typing import Annotated

import typer

from sonant.cli.output import JsonFlag, examples, print_json, printable, warn

app = typer.Typer(
    help="List, fetch and save voices.",
    epilog=examples("sonant voices", 'sonant voices save narrator "af_bella(2)+af_heart(1)"'),
)


@app.callback(invoke_without_command=True)
def list_voices(context: typer.Context, as_json: JsonFlag = False) -> None:
    if context.invoked_subcommand:
        return
    from sonant.settings import Settings
    from sonant.speech.published_voices import NAMES
    from sonant.speech.voices import Voices

    voices = list(Voices(Settings()))
    width = max(len(voice.name) for voice in voices)
    for voice in voices:
        if as_json:
            print_json(voice.describe())
        else:
            row = f"{voice.name:{width}}  {voice.language:5}  {voice.source:6}  {voice.blend or ''}"
            print(printable(row.rstrip()))
    if absent := NAMES - {voice.name for voice in voices}:
        warn(f"{len(absent)} more voices are on the model hub. `sonant voices fetch` gets them.")


@app.command(epilog=examples('sonant voices save narrator "af_bella(2)+af_heart(1)"'))
def save(
    name: Annotated[str, typer.Argument(help="Letters, digits, _ and -.")],
    blend: Annotated[str, typer.Argument(help="Voices with weights, joined by + or -.")],
    replace: Annotated[bool, typer.Option("--replace", help="Replace a saved voice of that name.")] = False,
) -> None:
    """Save a blend under a name, and print the file's path."""
    from sonant.settings import Settings
    from sonant.speech.voices import Voices

    print(Voices(Settings()).save(name, blend, replace=replace))


@app.command(epilog=examples("sonant voices fetch"))
def fetch() -> None:
    """Download those of Kokoro's voices that are not installed, 0.5 MB each."""
    from sonant.models.store import open_store
    from sonant.settings import Settings
    from sonant.speech import published_voices
    from sonant.speech.voices import Voices

    absent = sorted(published_voices.NAMES - {voice.name for voice in Voices(Settings())})
    published_voices.fetch(open_store(Settings()), absent)
