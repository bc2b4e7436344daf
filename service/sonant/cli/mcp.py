"""`sonant mcp`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from sonant.cli.index import INDEX_HELP
from sonant.errors import Unavailable


def mcp(
    index: Annotated[Path | None, typer.Option("--index", metavar="INDEX", help=INDEX_HELP)] = None,
) -> None:
    """Serve an assistant by the Model Context Protocol, on standard input and output.

    \b
    Examples:
      sonant mcp
      sonant mcp --index sounds.index
    """
    if not find_spec("mcp"):
        raise Unavailable("`sonant mcp` needs the extra of that name. Install Sonant as '.[mcp]'.")
    from sonant.mcp.server import run
    from sonant.settings import Settings

    run(Settings.from_flags(index=index))
