"""What hearing returns. Times are in seconds, and vectors have unit length."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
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
    """A whole clip. At the end of a stream `windows` is empty, since they have gone before."""

    duration: float
    embedding: Vector
    windows: tuple[Window, ...] = ()


@dataclass(frozen=True)
class Score:
    label: str
    score: float


@dataclass(frozen=True)
class WindowScores:
    start: float
    end: float
    scores: tuple[Score, ...]


@dataclass(frozen=True)
class Classification:
    """Probabilities over the given labels, best first."""

    duration: float
    scores: tuple[Score, ...]
    windows: tuple[WindowScores, ...]


def collect(stream: Iterable[Window | Embedding]) -> Embedding:
    """A clip with its windows, from its stream."""
    *windows, clip = stream
    assert isinstance(clip, Embedding)
    return replace(clip, windows=tuple(each for each in windows if isinstance(each, Window)))


def unit(vector: NDArray[Any]) -> Vector:
    wide = vector.astype(np.float64)
    length = np.linalg.norm(wide)
    if not 0 < length < np.inf:
        raise Unavailable("The model gave a vector that is zero or not finite. Run `sonant doctor`.")
    return (wide / length).astype(np.float32)


class TimeAverage:
    """The mean of windows, each weighted by the time that lies nearer to its centre than to any other's.

    So a last window that mostly repeats the one before shares that one's weight, and adds little.
    """

    def __init__(self) -> None:
        self._sum = np.zeros(DIMENSIONS)
        self._last: Window | None = None

    def add(self, window: Window) -> None:
        if self._last is None:
            self._sum += window.embedding * (window.end - window.start)
        else:
            gap = window.start - self._last.start
            self._sum += (self._last.embedding + window.embedding) * gap
        self._last = window

    def result(self) -> Embedding:
        last = self._last
        assert last is not None
        return Embedding(last.end, unit(self._sum + last.embedding * (last.end - last.start)))
