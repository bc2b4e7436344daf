"""Telling what a segment adds from what was there before it, in the space of vectors."""

from typing import NamedTuple

import numpy as np

from sonant.sound.foreground import TICKS_PER_SECOND, Values
from sonant.sound.results import DIMENSIONS, Vector, unit
from sonant.sound.segments import HeardSegment

_MEMORY_TICKS = 30 * TICKS_PER_SECOND
_RENEWAL_TICKS = 8 * TICKS_PER_SECOND  # of pure background, which mostly replace what was known of it
_PURITY_POWER = 6  # the model names a mixture by what stands out, however briefly
_TAKEN_OUT = 0.7
_LEVEL_RANGE_DB = (-15, 30)

_NOTHING = np.zeros(DIMENSIONS, np.float32)


class Layers(NamedTuple):
    """Vectors of one segment. Each has unit length, or less where there is little or nothing to go by."""

    whole: Vector
    front: Vector
    """The whole, without the background."""
    back: Vector
    """The background so far."""
    earlier: Vector
    """The front of the segment before."""
    context: Values
    """How the segment stands to its background, whatever the label."""


class Background:
    """A running mean of a stream's lulls, in which a faint noise floor counts as no sound."""

    def __init__(self) -> None:
        self._sum, self._earlier = _NOTHING, _NOTHING
        self._weight = self._sounding = self._level_sum = 0.0

    def separate(self, segment: HeardSegment) -> Layers | None:
        """The next segment's layers, or None if it had nothing to hear."""
        layers = None if segment.vector is None else self._layers(segment, segment.vector)
        self._earlier = layers.front if layers else _NOTHING
        self._learn(segment)
        return layers

    def _layers(self, segment: HeardSegment, whole: Vector) -> Layers:
        share = self._sounding / self._weight if self._sounding else 0.0
        direction = unit(self._sum) if share > 1e-3 else _NOTHING
        likeness = float(whole @ direction)
        front = unit(whole - _TAKEN_OUT * share * likeness * direction)
        is_audible = segment.levels > -np.inf
        usual = self._level_sum / self._sounding if share > 1e-3 else 0
        over = (np.sort(segment.levels)[[len(is_audible) // 8, -1]] - usual).clip(*_LEVEL_RANGE_DB) * share
        salience = segment.salience
        context = [share, likeness * share, np.log1p(self._weight), front @ self._earlier, is_audible.mean()]
        context += [*over, salience.mean(), salience.max(), salience[:3].mean()]
        return Layers(whole, front, direction * share, self._earlier, np.array(context, np.float32))

    def _learn(self, segment: HeardSegment) -> None:
        is_audible = segment.levels > -np.inf
        faint, sounding = float(np.sum(~is_audible)), 0.0
        if segment.vector is not None:
            sounding = float(is_audible.sum() * (1 - segment.salience[is_audible].mean()) ** _PURITY_POWER)
        kept = float(np.exp(-len(is_audible) / _MEMORY_TICKS - (sounding + faint) / _RENEWAL_TICKS))
        self._sum, self._level_sum = kept * self._sum, kept * self._level_sum
        self._weight, self._sounding = (
            kept * self._weight + sounding + faint,
            kept * self._sounding + sounding,
        )
        if segment.vector is not None:
            self._sum += sounding * segment.vector
            self._level_sum += sounding * float(np.median(segment.levels[is_audible]))
