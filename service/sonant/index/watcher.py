"""Following an update as it goes."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TypeAlias

Advance: TypeAlias = Callable[[float], None]
Progress: TypeAlias = Callable[[int], AbstractContextManager[Advance]]
"""Takes a number of files, and is a context that gives a function to count them with."""


def _log_error(path: str, reason: str) -> None:
    logging.getLogger("sonant").warning("Skipped %r: %s", path, reason)


def _log_damage(path: str, seconds: float) -> None:
    logging.getLogger("sonant").warning("%.2f s of %r are damaged, and count as silence.", seconds, path)


def _unseen(total: int) -> AbstractContextManager[Advance]:
    return nullcontext(lambda amount: None)


@dataclass(frozen=True)
class Watcher:
    """`progress` follows the embedding, and `reading` the comparing of contents that comes before it."""

    on_error: Callable[[str, str], None] = _log_error
    progress: Progress = _unseen
    reading: Progress = _unseen
    on_damage: Callable[[str, float], None] = _log_damage
