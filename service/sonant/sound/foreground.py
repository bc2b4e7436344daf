"""A cheap pass over the spectrogram: how loud each tenth of a second is, and whether it stands out.

A tick is compared with the half minute before it, so the recorder's gain does not matter.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sonant.sound.features import FULL_SCALE_POWER, Spectrogram, decibels
from sonant.sound.networks import probabilities

TICKS_PER_SECOND = 10
FRAMES_PER_TICK = 10
_BANDS = 32

_BLOCK_TICKS = 5  # which share one estimate of the background
_BEFORE_TICKS, _AHEAD_TICKS = 6, 2
_AROUND = np.arange(_BEFORE_TICKS + 1 + _AHEAD_TICKS)
_OPENING_TICKS = 20  # a stream's first ticks have no past, and are compared with these
_HISTORY_TICKS = 300
_QUANTILES = np.array([0.1, 0.35, 0.6, 0.85])
_EMPTY_BAND_DB = 50  # below the tick's level
_EXCESS_DB = (-15, 30)

_SILENT_DB = -90  # all levels are RMS against full scale
_FAINT_DB = -47
_ABOVE_FLOOR_DB = 10
_LEAK_DB = 30

Values: TypeAlias = NDArray[np.float32]


class Ticks(NamedTuple):
    power: Spectrogram
    levels: Values
    """In dB, or minus infinity where nothing rises above a faint noise floor."""
    salience: Values
    """The probability that a sound is heard over the background."""


def ticks(power: Iterable[Spectrogram]) -> Iterator[Ticks | None]:
    """The stream's ticks, half a second at a time, and None for each piece that is only held."""
    for block in contrasts(power):
        if block is None:
            yield None
        else:
            frames, levels, inputs = block
            salience = probabilities("salience", inputs)[:, 1] * (levels > -np.inf)
            yield Ticks(frames, levels, salience.astype(np.float32))


def contrasts(power: Iterable[Spectrogram]) -> Iterator[tuple[Spectrogram, Values, Values] | None]:
    """Each block's frames, its ticks' levels, and their inputs to the network."""
    past = np.empty((0, 2 * _BANDS + 1), np.float32)
    held = np.empty((0, 2 * _BANDS), np.float32)

    def wanted() -> int:
        return max(_BLOCK_TICKS + _AHEAD_TICKS, _OPENING_TICKS - len(past)) * FRAMES_PER_TICK

    def take() -> tuple[Spectrogram, Values, Values]:
        nonlocal past, held
        coming = _spectra(held[: wanted()])
        count, known = min(_BLOCK_TICKS, len(coming)), np.concatenate([past, coming])
        near = (len(past) + np.arange(-_BEFORE_TICKS, count + _AHEAD_TICKS)).clip(0, len(known) - 1)
        frames, held = np.split(held, [count * FRAMES_PER_TICK])
        past = known[: len(past) + count][-_HISTORY_TICKS:]
        return frames, _levels(coming[:count], known), _inputs(known[near], known)

    for piece in power:
        held = np.concatenate([held, piece])
        if len(held) < wanted():
            yield None
        while len(held) >= wanted():
            yield take()
    while len(held):
        yield take()


def _spectra(frames: Spectrogram) -> Values:
    """For each tick, in dB: the bands' means, their peaks, which show a click, and last the level."""
    if short := -len(frames) % FRAMES_PER_TICK:
        frames = np.pad(frames, [(0, short), (0, 0)], mode="symmetric")
    bands = (frames[:, ::2] + frames[:, 1::2]).reshape(-1, FRAMES_PER_TICK, _BANDS) / FULL_SCALE_POWER
    means = bands.mean(axis=1)
    return decibels(np.hstack([means, bands.max(axis=1), means.sum(axis=1, keepdims=True)]))


def _levels(spectra: Values, known: Values) -> Values:
    levels = spectra[:, -1]
    if levels.min() >= _FAINT_DB:
        return levels
    sounding = np.sort(known[known[:, -1] > _SILENT_DB, :_BANDS].T)
    # A clip of a lone click is too short to have a noise floor.
    floor = sounding[:, sounding.shape[1] // 20] if sounding.size and len(known) >= _BLOCK_TICKS else -np.inf
    # A band far below the rest holds only what leaks into it.
    bar = np.maximum(floor + _ABOVE_FLOOR_DB, levels[:, None] - _LEAK_DB)
    stands_out = (spectra[:, :_BANDS] > bar).any(axis=1) & (levels > _SILENT_DB)
    return np.where(stands_out | (levels >= _FAINT_DB), levels, np.float32(-np.inf))


def _inputs(near: Values, known: Values) -> Values:
    """By how much a tick, those before it and those after it exceed each quantile of the background."""
    usual = np.sort(np.ascontiguousarray(known.T))[:, (_QUANTILES * len(known)).astype(int)].T
    least = near[:, None, -1:] - _EMPTY_BAND_DB
    excess = (np.maximum(near[:, None], least) - np.maximum(usual, least)).clip(*_EXCESS_DB)
    bands = excess[..., :-1].reshape(len(near), -1, _BANDS)
    ranked = np.sort(bands)[..., [_BANDS // 4, -_BANDS // 4, -2]]
    registers = bands[:, 4].reshape(len(near), 4, -1).mean(axis=2)
    own = np.hstack([ranked.reshape(len(near), -1), registers, excess[..., -1]])
    around = own[np.arange(len(near) - _BEFORE_TICKS - _AHEAD_TICKS)[:, None] + _AROUND]
    before, now, after = np.split(around, [_BEFORE_TICKS, _BEFORE_TICKS + 1], axis=1)
    return np.hstack([now[:, 0], before.mean(axis=1), before.max(axis=1), after.mean(axis=1)])
