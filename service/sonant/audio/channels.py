"""Mixing several channels down to one, without losing the sound of any."""

from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sonant.errors import InvalidInput

Samples: TypeAlias = NDArray[np.float32]

_LOUDEST_SAMPLE = 2.0**32  # some float files keep the scale of 32-bit integers
_INVERTED_CORRELATION = -0.6
_DEAD_DB, _LIVE_DB = -40, -30  # against the loudest channel
_MOST_LOSS_DB = 6.1  # what the mean does to a sound on one side of a stereo pair
_FADE_FRAMES = 512
SCRAP_FRAMES = 8192
_PROBE_STRIDE = 13


def check_channel(channel: int | None) -> None:
    if channel is not None and (not isinstance(channel, Integral) or channel < 1):
        raise InvalidInput(f"Channels are counted from 1, so there is no channel {channel!r}.")


class Mixer:
    """Turns successive blocks into mono from -1 to 1: one channel, or the mean unless that loses sound."""

    def __init__(self, channel: int | None) -> None:
        self._channel = channel
        self._gains = np.empty(0, np.float32)

    def mix(self, block: NDArray[Any], judged: NDArray[Any] | None = None) -> Samples:
        """The channels' gains are chosen by the block itself, or else by `judged`."""
        if (channel := self._channel) is not None:
            if channel > block.shape[1]:
                raise InvalidInput(f"There is no channel {channel}: the audio has {block.shape[1]}.")
            block = block[:, channel - 1 : channel]
        if block.dtype.kind == "f" and not np.abs(block).max() <= _LOUDEST_SAMPLE:
            raise InvalidInput(
                "The audio holds samples that are not finite (NaN or infinity) or are far out of range. "
                "Export it again."
            )
        before = self._gains
        goes_on = len(before) == block.shape[1]
        judged = block if judged is None or channel else judged
        if not goes_on or len(judged) >= SCRAP_FRAMES:  # the end of a file may be too short to judge by
            self._gains = _gains(judged)
        mono = _mean(block, self._gains)
        if goes_on and (before != self._gains).any():
            old = _mean(block[:_FADE_FRAMES], before)  # a step in the gains would click
            mono[: len(old)] += (old - mono[: len(old)]) * np.linspace(1, 0, len(old))
        return mono


def _gains(block: NDArray[Any]) -> NDArray[np.float32]:
    """What each channel is multiplied by before the mean. For ordinary sound, that is exactly 1."""
    channels = block.shape[1]
    if channels == 1 or len(block) < _FADE_FRAMES:
        return np.ones(channels, np.float32)
    probe = block[::_PROBE_STRIDE].T.astype(np.float64, order="C")
    probe -= probe.mean(axis=1, keepdims=True)
    covariance = probe @ probe.T
    powers = covariance.diagonal()
    loudest = powers.argmax()
    if powers[loudest] == 0:
        return np.ones(channels, np.float32)
    decibels = 10 * np.log10(powers / powers[loudest] + 1e-12)
    live = np.interp(decibels, [_DEAD_DB, _LIVE_DB], [0, 1])
    signs = np.where(covariance[loudest] < _INVERTED_CORRELATION * np.sqrt(powers * powers[loudest]), -1, 1)
    weights = signs * signs[(live > 0).argmax()] / live.sum()
    kept = max(weights @ covariance @ weights / powers[loudest], 0.25 / channels**2)
    boost = max(1, np.sqrt(10 ** (-_MOST_LOSS_DB / 10) / kept))
    gains: NDArray[np.float32] = (weights * channels * boost).astype(np.float32)
    return gains


def _mean(block: NDArray[Any], gains: NDArray[np.float32]) -> Samples:
    """The weighted mean of the channels. Every sample format takes the same steps, so all round alike."""
    full_scale = 1.0 if block.dtype.kind == "f" else 2.0 ** (8 * block.itemsize - 1)

    def scaled(channel: int) -> Samples:
        samples = block[:, channel].astype(np.float32)
        if block.dtype.kind == "u":
            samples -= full_scale
        if gains[channel] != 1:
            samples *= gains[channel]
        return samples

    mono = scaled(0)
    for channel in range(1, len(gains)):
        mono += scaled(channel)
    mono /= full_scale * len(gains)
    return mono
