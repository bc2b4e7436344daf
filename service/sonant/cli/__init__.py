"""The `sonant` command. This module is the process around it, and `app.py` has the commands."""

import atexit
import gc
import os
import signal
import sys
import threading

from sonant.cli.signals import unwinding_on_signals

START_UP_SECONDS = 3.0


def main() -> None:
    # Until the commands are loaded there is nothing to tidy, so Ctrl-C may end the process at once.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    _start_quickly()
    from sonant.cli.app import run

    # Python keeps frames in chunks of 16 kB, and maps and unmaps one at every call that crosses an edge.
    # An import that runs at such a depth takes several times as long. One large frame gets a large chunk.
    run.__code__ = run.__code__.replace(co_stacksize=1 << 15)
    with unwinding_on_signals():
        sys.exit(run(sys.argv[1:]))


def _start_quickly() -> None:
    """Loading makes many objects and little garbage, and OpenBLAS's idle threads spin on our cores."""
    # Later on, rare collections would let large buffers pile up in reference cycles.
    restore = threading.Timer(START_UP_SECONDS, gc.set_threshold, gc.get_threshold())
    restore.daemon = True
    restore.start()
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
