"""Noticing, without the model, that something new may have begun. A clock's next tick is nothing new."""

from collections import deque

import numpy as np

from sonant.sound.foreground import Ticks, Values
from sonant.sound.segments import band_levels

_MEMORY_TICKS = 35
_RISE_DB, _FAINT_RISE_DB, _FAINT_DB = 3, 8, -35  # a quiet room stirs all the time
_EMPTY_BAND_DB = 40  # below the loudest


class Changes:
    """A change is a tick in which some band is louder than at any time in the last few seconds."""

    def __init__(self) -> None:
        self.now = self.latest = 0
        self._unexplained: int | None = None
        self._past: deque[Values] = deque(maxlen=_MEMORY_TICKS)

    def add(self, ticks: Ticks) -> None:
        bands = band_levels(ticks.power)
        usual = np.max(self._past, axis=0) if self._past else -np.inf
        rise = np.where(ticks.levels < _FAINT_DB, _FAINT_RISE_DB, _RISE_DB)[:, None]
        rises = bands > np.maximum(usual + rise, bands.max() - _EMPTY_BAND_DB)
        if changed := (self.now + np.flatnonzero(rises.any(axis=1) & (ticks.levels > -np.inf))).tolist():
            self.latest = changed[-1]
            self._unexplained = changed[0] if self._unexplained is None else self._unexplained
        self._past.extend(bands)
        self.now += len(bands)

    def is_due(self, age: int) -> bool:
        """Whether a change that has not been explained is so many ticks old."""
        return self._unexplained is not None and self.now - self._unexplained >= age

    def explain(self) -> None:
        self._unexplained = None
