"""The command line of a benchmark whose events each get a temporary folder and a scale, and yield rows."""

import argparse
import tempfile
from pathlib import Path

from harness import print_table


def run_events(description, events, header):
    named = {event.__name__: event for event in events}
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("events", nargs="*", metavar="EVENT", help=f"of {', '.join(named)}; all by default")
    parser.add_argument("--scale", type=float, default=1, help="shrinks every input")
    options = parser.parse_args()

    def rows():
        for name in options.events or named:
            with tempfile.TemporaryDirectory() as folder:
                yield from named[name](Path(folder).resolve(), options.scale)

    print_table(header, rows())
