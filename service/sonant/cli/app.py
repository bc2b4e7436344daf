"""The list of commands. Each imports what is heavy inside itself, so that help comes at once."""

from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from sonant import __version__
from sonant.cli.help import use_plain_help
from sonant.cli.output import examples, warn
from sonant.messages import describe

# In the order of the help. Each is the function of its name, or the `app`, in the module of its name.
COMMANDS = (
    "serve",
    "mcp",
    "say",
    "book",
    "phonemize",
    "transcribe",
    "listen",
    "embed",
    "search",
    "index",
    "classify",
    "detect",
    "sounds",
    "voices",
    "models",
    "doctor",
    "key",
)
_OTHER_MODULES = {"key": "serve"}


def create_app(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        help="Speak, transcribe and recognise sounds, on this machine.",
        epilog=examples("sonant serve", 'sonant say "Hello." -o hello.wav', "sonant embed dog.ogg"),
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in commands:
        module = import_module(f"sonant.cli.{_OTHER_MODULES.get(name, name)}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command()(getattr(module, name))
    use_plain_help(app)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"sonant {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def run(arguments: list[str]) -> int | None:
    """Run a command, and give its exit status. An error that a user can cure is one line; a bug is raised."""
    # Loading the other commands would add a tenth to a short one's time.
    app = create_app(set(arguments[:1]) & set(COMMANDS) or COMMANDS)
    try:
        return app(arguments or ["--help"], prog_name="sonant", standalone_mode=False)  # type: ignore[no-any-return]
    except typer.TyperException as error:
        warn(error.format_message())
        return error.exit_code
    except Exception as error:
        if (message := describe(error)) is None:
            raise
        warn(message)
        return 1
