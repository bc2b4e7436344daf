"""Stopping a command quietly on a signal, once its unfinished files are removed."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_RETRY_SECONDS = 0.01


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Ctrl-C, `kill` and a closed terminal raise KeyboardInterrupt in the block, then end the process.

    A signal that is ignored, as under `nohup`, stays so. A second Ctrl-C ends the process at once.
    The others often come twice, as from `timeout`, so a repeat of them does not cut the tidying short.
    """
    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    handled = [number for number in stops if signal.getsignal(number) != signal.SIG_IGN]
    received: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL if number == signal.SIGINT else lambda number, frame: None)
        raise KeyboardInterrupt

    def repeat_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that is raised inside a finalizer or a library's callback."""
        if not (received and lost.exc_type is KeyboardInterrupt):
            sys.__unraisablehook__(lost)
            return
        signal.signal(received[-1], interrupt)
        threading.Timer(_RETRY_SECONDS, os.kill, (os.getpid(), received[-1])).start()

    sys.unraisablehook = repeat_lost_interrupt
    try:
        for number in handled:
            signal.signal(number, interrupt)
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
        if received:  # whatever error a library may have made of the interrupt
            if received[0] != signal.SIGINT:
                signal.raise_signal(received[0])
            sys.exit(128 + received[0])  # a container's first process outlives a signal of its own
