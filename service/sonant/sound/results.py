"""What hearing returns. Times are in seconds, and vectors have unit length."""

from dataclasses import dataclass, is_dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sonant.errors import Unavailable

DIMENSIONS = 512

Vector: TypeAlias = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Window:
    start: float
    end: float
    embedding: Vector


@dataclass(frozen=True, eq=False)
class Embedding:
    """The vector of a whole recording. `windows` is empty at the end of a stream, which has given them."""

    duration: float
    embedding: Vector
    windows: tuple[Window, ...] = ()
    lost_seconds: float = 0.0
    """How much of the recording was damaged, and heard as silence."""


@dataclass(frozen=True)
class Score:
    label: str
    score: float


@dataclass(frozen=True)
class WindowScores:
    start: float
    end: float
    scores: tuple[Score, ...]
    fits: bool


@dataclass(frozen=True)
class Classification:
    """Probabilities over the given labels, best first."""

    duration: float
    scores: tuple[Score, ...]
    windows: tuple[WindowScores, ...]
    fits: bool
    """Whether any label fits any part of the recording. Where none does, the scores are evened out."""
    lost_seconds: float


@dataclass(frozen=True)
class Event:
    label: str
    start: float
    end: float
    score: float


@dataclass(frozen=True)
class Detection:
    """A recording's events. `events` is empty at the end of a stream, which has given them."""

    duration: float
    events: tuple[Event, ...] = ()
    lost_seconds: float = 0.0


@dataclass(frozen=True)
class Tally:
    """Of so many clips that were held out, how many were taken for the sound."""

    tried: int
    matched: int


@dataclass(frozen=True)
class TaughtSound:
    """A saved sound, and how it did on what was held out when it was taught."""

    name: str
    model: str
    clips: int
    own: Tally
    """Its own clips, which should match. A lone clip cannot be held out."""
    counter_examples: Tally
    others: Tally
    """Built-in everyday audio, and the clips of the sounds that had been taught before."""


def as_record(result: object) -> Any:
    """A result as the dicts and lists that its JSON holds."""
    if is_dataclass(result):
        record = {name: as_record(value) for name, value in vars(result).items()}
        if isinstance(result, Embedding) and not result.windows:
            del record["windows"]  # they have gone before
        return record
    if isinstance(result, tuple):
        return list(map(as_record, result))
    return result.tolist() if isinstance(result, np.ndarray) else result


def unit(vector: NDArray[Any]) -> Vector:
    wide = vector.astype(np.float64)
    length = np.linalg.norm(wide)
    if not 0 < length < np.inf:
        raise Unavailable("The model gave a vector that is zero or not finite. Run `sonant doctor`.")
    return (wide / length).astype(np.float32)


class TimeAverage:
    """A mean over windows, each weighted by the time that lies nearer to its centre than to any other's.

    So a last window that mostly repeats the one before shares that one's weight, and adds little.
    """

    def __init__(self) -> None:
        self._sum = np.zeros(())
        self._last: NDArray[Any] | None = None
        self._start = self.duration = 0.0

    def add(self, window: Window, values: NDArray[Any]) -> None:
        # Each weight is doubled: a window's share of a gap, or of an end of the clip, is half of it.
        if self._last is None:
            self._sum = self._sum + values * (window.end - window.start)
        else:
            self._sum += (self._last + values) * (window.start - self._start)
        self._last, self._start, self.duration = values, window.start, window.end

    def mean(self) -> NDArray[np.float64]:
        assert self._last is not None
        total: NDArray[np.float64] = self._sum + self._last * (self.duration - self._start)
        return total / (2 * self.duration)
