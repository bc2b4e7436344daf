"""What commands share: results on standard output, and everything else on standard error."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]


def examples(*commands: str) -> str:
    """An epilog for a command's help. The backspace keeps the lines from being wrapped."""
    return "\b\nExamples:\n" + "\n".join(f"  {command}" for command in commands)


def print_json(record: object) -> None:
    print(json.dumps(record, allow_nan=False), flush=True)


def printable(text: str) -> str:
    """`text` with its control characters spelled out, so that a file's name cannot drive the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def warn(message: str) -> None:
    print(f"sonant: {printable(' '.join(message.splitlines()))}", file=sys.stderr, flush=True)


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """A bar, on a terminal only. Yields a function that advances it by an amount."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    # Results that go to a pipe must stay there; those for the terminal are printed above the bar.
    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(escape(description), total=total)
        yield lambda amount: bar.advance(task, amount)
