"""What using an index returns, and what an update reports as it goes. Times are in seconds."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Literal, TypeAlias

Advance: TypeAlias = Callable[[float], None]
ProgressBar: TypeAlias = Callable[[int], AbstractContextManager[Advance]]
"""Takes a number of files, and is a context that gives a function to count them with."""

Evidence: TypeAlias = Literal["sound", "name", "tags", "words"]
"""What is known of a file, and can match a query."""


@dataclass(frozen=True)
class Hit:
    """A moment of a file. `score` orders the hits of one query, and is a cosine if that has no words.

    `duration` is the whole file's, and `copies` are the other files that have the same content.
    """

    path: str
    start: float
    end: float
    score: float
    duration: float
    copies: tuple[str, ...]
    matched: tuple[Evidence, ...] = ("sound",)
    weak: bool = False
    """Whether it is only the nearest thing there is. This means the same for every query."""
    sentence: str | None = None
    """What is said there, if words matched."""
    tag: str | None = None
    """The tag that matched best."""


@dataclass(frozen=True)
class Duplicates:
    """Files with the same sound. Each list in `files` holds those that also have the same bytes."""

    files: tuple[tuple[str, ...], ...]
    duration: float


@dataclass
class Summary:
    """What an update did, in files."""

    embedded: int = 0
    unchanged: int = 0
    removed: int = 0
    unreadable: int = 0
    """Audio files that failed. Any rows that they had are kept."""
    moved: int = 0
    copied: int = 0
    """Files that were given the vectors of an identical one."""
    left_behind: int = 0
    """Files of a folder that has moved, which are not at its new place. Their rows are kept."""
    not_audio: int = 0
    excluded: int = 0
    """Indexed files that a pattern excluded from this update. Their rows are kept."""
    mended: int = 0
    """Files that were embedded again, because release 0.1.0 had heard them wrongly."""
    transcribed: int = 0


@dataclass(frozen=True)
class Failure:
    path: str
    reason: str


@dataclass(frozen=True)
class Damage:
    """An indexed file, with the seconds of it that could not be decoded."""

    path: str
    lost_seconds: float


@dataclass(frozen=True)
class Description:
    """What an index holds. `folder` is the deepest one that has all of its files."""

    folder: str | None
    files: int
    windows: int
    hours: float
    model: str
    hop: float
    format: int
    not_audio: int
    failed: tuple[Failure, ...]
    damaged: tuple[Damage, ...]
    words: int
    """How many of the files have been listened to for spoken words."""


def _log_error(path: str, reason: str) -> None:
    logging.getLogger("sonant").warning("Skipped %r: %s", path, reason)


def _log_damage(path: str, seconds: float) -> None:
    logging.getLogger("sonant").warning("%.2f s of %r are damaged, and count as silence.", seconds, path)


def _log_wait(reason: str) -> None:
    logging.getLogger("sonant").warning("The index is not being updated: %s", reason)


def _no_bar(total: int) -> AbstractContextManager[Advance]:
    return nullcontext(lambda amount: None)


@dataclass(frozen=True)
class Watcher:
    """The callbacks that follow an update. `progress` counts files as they are embedded, and `reading` counts
    those that are only read, to compare their content with the index's."""

    on_error: Callable[[str, str], None] = _log_error
    progress: ProgressBar = _no_bar
    reading: ProgressBar = _no_bar
    on_damage: Callable[[str, float], None] = _log_damage
    transcribing: ProgressBar = _no_bar
    on_wait: Callable[[str], None] = _log_wait
    """Told why `Index.watch` cannot update for now."""
