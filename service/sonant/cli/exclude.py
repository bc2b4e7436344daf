"""The option of every command that walks folders."""

from typing import Annotated

import typer

ExcludeOption = Annotated[
    list[str] | None,
    typer.Option(metavar="PATTERN", help="Skip such files and folders, as in old or '*.mp3'. Repeatable."),
]
