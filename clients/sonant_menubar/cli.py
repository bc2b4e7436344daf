"""The `sonant-menubar` command."""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path

from sonant_client import __version__
from sonant_menubar.bundle import start_at_login, write_bundle
from sonant_menubar.problem import Problem


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="sonant-menubar", description="Sonant in the menu bar: speaks the clipboard, and names sounds."
    )
    parser.add_argument(
        "--url", help="the server for this run (default: SONANT_URL, then the one in Settings)"
    )
    parser.add_argument("--show", action="store_true", help="open the window at once")
    parser.add_argument(
        "--install",
        nargs="?",
        const="~/Applications",
        metavar="FOLDER",
        help="on a Mac: write Sonant.app into FOLDER (default: ~/Applications), and exit",
    )
    parser.add_argument("--login", action="store_true", help="with --install: also start it at each login")
    parser.add_argument("--version", action="version", version=__version__)
    options = parser.parse_args()
    if options.login and not options.install:
        parser.error("--login goes with --install")
    if find_spec("PySide6") is None:
        sys.exit("sonant-menubar needs Qt. Install sonant-client again, with its `menubar` extra.")

    if options.install:
        try:
            bundle = write_bundle(Path(options.install).expanduser().absolute())
            print(f"Wrote {bundle}")
            if options.login:
                print(f"Wrote {start_at_login(bundle)}")
        except (OSError, Problem) as error:
            sys.exit(f"Could not install: {error}")
    else:
        from sonant_menubar.app import run

        sys.exit(run(options.url, show=options.show))
