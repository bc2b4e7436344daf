"""What using an index returns. Times are in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hit:
    """A moment of a file, with its best window's cosine to the query.

    `duration` is the whole file's, and `copies` are the other files that have the same content.
    """

    path: str
    start: float
    end: float
    score: float
    duration: float
    copies: tuple[str, ...]


@dataclass
class Summary:
    """What an update did, in files."""

    embedded: int = 0
    unchanged: int = 0
    removed: int = 0
    unreadable: int = 0
    """Audio that failed. Any rows that it had are kept."""
    moved: int = 0
    copied: int = 0
    """Given the vectors of an identical file."""
    left_behind: int = 0
    """Of a folder that has moved, but not found at its new place. Their rows are kept."""
    not_audio: int = 0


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
