"""A linear discriminant between a few clips and everything else.

Five clips cannot show how sounds vary. Vectors of everyday audio, which scripts/train_detector.py makes, do:
the directions in which those differ anyway count for little.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sonant.sound.results import DIMENSIONS, Tally

EVERYDAY_FILE = Path(__file__).with_name("everyday.f16")

# Scores are on a scale from 0, for the mean of everyday audio, to 1, for the mean of the clips.
_RIDGE = 0.01
_LONE_CLIP_SCORE = 0.65  # of another clip of the same sound, where there is none to try
_UNRIVALLED_CAUTION = 0.19  # for the similar sounds that nothing has shown
_BAR_SHARE = 0.35  # of the way from the nearest other sounds to the sound's own clips
_SAME_SOUND_SHARE = 0.95
_SLOPE = 12.0
_FOLDS = 5

Rows: TypeAlias = NDArray[np.float32]
NO_ROWS = np.empty((0, DIMENSIONS), np.float32)


class Scorer(NamedTuple):
    weights: NDArray[np.float32]
    bias: float

    def logits(self, heard: Rows) -> NDArray[np.float32]:
        return np.asarray(np.vecdot(heard, self.weights) + self.bias)


@cache
def everyday() -> Rows:
    return np.fromfile(EVERYDAY_FILE, "<f2").astype(np.float32).reshape(-1, DIMENSIONS)


class Discriminant:
    """Fits scorers against one set of everyday sounds."""

    def __init__(self, usual: Rows | None = None) -> None:
        self._usual = everyday() if usual is None else usual
        self._centre = self._usual.mean(axis=0)
        self._inverse: NDArray[Any] = np.linalg.inv(
            self._scatter(self._usual) + _RIDGE * np.identity(DIMENSIONS, np.float32)
        )

    def fit(self, clips: Rows, counter: Rows = NO_ROWS, others: Sequence[Rows] = ()) -> Scorer:
        """`others` are other taught sounds. One that is this sound again, or a kind of it, is left out."""
        weights, own = self._direction(clips, self._inverse)
        rivals = [each for each in others if self._scores(each, weights).mean() < _SAME_SOUND_SHARE * own]
        against = [each for each in (counter, np.vstack([NO_ROWS, *rivals])) if len(each)]
        if against:
            weights, own = self._direction(clips, self._inverse_with(against))
        nearest = max(
            float(np.quantile(self._scores(each, weights), 0.98)) for each in (self._usual, *against)
        )
        bar = nearest + _BAR_SHARE * (own - nearest) + _UNRIVALLED_CAUTION / (1 + len(rivals) + len(counter))
        bar = min(bar, max(0.9 * own, nearest), 0.95)
        return Scorer(_SLOPE * weights, -_SLOPE * float(self._centre @ weights + bar))

    def _direction(self, clips: Rows, inverse: Rows) -> tuple[Rows, float]:
        """The weights, and the score that a new clip can expect: that of each one left out in turn."""
        offsets = clips - self._centre
        whitened = offsets @ inverse
        weights = whitened.mean(axis=0) / (whitened.mean(axis=0) @ offsets.mean(axis=0))
        if len(clips) == 1:
            return weights, _LONE_CLIP_SCORE
        rest, whitened_rest = ((each.sum(axis=0) - each) / (len(clips) - 1) for each in (offsets, whitened))
        return weights, float(np.mean(np.vecdot(offsets, whitened_rest) / np.vecdot(rest, whitened_rest)))

    def _inverse_with(self, groups: Sequence[Rows]) -> Rows:
        """The inverse once each group's scatter is added, by the Woodbury identity."""
        added = np.vstack([(each - self._centre) / len(each) ** 0.5 for each in groups])
        if len(added) > DIMENSIONS:
            added = np.asarray(np.linalg.qr(added, mode="r"))
        mapped = added @ self._inverse
        inner = np.identity(len(added), np.float32) + mapped @ added.T
        return np.asarray(self._inverse - mapped.T @ np.linalg.solve(inner, mapped))

    def _scatter(self, rows: Rows) -> Rows:
        offsets = rows - self._centre
        return np.asarray(offsets.T @ offsets / len(rows))

    def _scores(self, rows: Rows, weights: Rows) -> NDArray[np.float32]:
        return np.asarray((rows - self._centre) @ weights)


@cache
def discriminant() -> Discriminant:
    return Discriminant()


def cross_validate(clips: Rows, counter: Rows, others: Sequence[Rows]) -> tuple[Tally, Tally, Tally]:
    """Hold out a fifth of everything in turn, and tally the clips, the counter-examples and the rest."""
    tallies = np.zeros((3, 2), int)
    for fold in range(_FOLDS):
        groups = clips, counter, everyday(), *others
        kept = [np.delete(each, np.s_[fold::_FOLDS], axis=0) for each in groups]
        held = [each[fold::_FOLDS] for each in groups]
        if len(clips) == 1:
            kept[0], held[0] = clips, NO_ROWS
        scorer = Discriminant(kept[2]).fit(kept[0], kept[1], [each for each in kept[3:] if len(each)])
        for tally, rows in zip(tallies, (held[0], held[1], np.vstack(held[2:])), strict=True):
            tally += len(rows), np.sum(scorer.logits(rows) >= 0)
    own, against, rest = (Tally(*each) for each in tallies.tolist())
    return own, against, rest
