"""Audio that is still arriving: raw PCM as blocks, and blocks of any size as even slices in mono."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from sonant.audio.arrays import BLOCK_FRAMES
from sonant.audio.channels import SCRAP_FRAMES, Mixer, Samples
from sonant.audio.checks import check_layout
from sonant.errors import InvalidInput

SLICES_PER_SECOND = 10
PCM_TYPES = {"u8": "u1", "s16le": "<i2", "s32le": "<i4", "f32le": "<f4"}


class Pcm:
    """Reads raw samples from bytes that may be cut anywhere."""

    def __init__(self, rate: int, channels: int = 1, encoding: str = "s16le") -> None:
        check_layout(rate, channels)
        if encoding not in PCM_TYPES:
            raise InvalidInput(f"The encoding must be one of {', '.join(PCM_TYPES)}, not {encoding!r}.")
        self.rate, self._channels, self._type = rate, channels, np.dtype(PCM_TYPES[encoding])
        self._rest = b""

    def block(self, data: bytes) -> NDArray[Any]:
        """The frames that `data` completes, shaped [frames, channels]."""
        data = self._rest + data
        frames, left = divmod(len(data), self._channels * self._type.itemsize)
        self._rest = data[len(data) - left :]
        return np.frombuffer(data, self._type, frames * self._channels).reshape(frames, self._channels)


class Slicer:
    """Gives the same slices whatever the size of the blocks, so that tiny ones cost little.

    A file's channels are judged by each block that is about to be mixed. Here they are judged by the past.
    """

    def __init__(self, rate: int, channel: int | None = None) -> None:
        self._size = math.ceil(rate / SLICES_PER_SECOND)
        self._mixer = Mixer(channel)
        self._held: list[NDArray[Any]] = []
        self._count = 0
        self._past: list[NDArray[Any]] = []

    def add(self, block: NDArray[Any]) -> Iterator[Samples]:
        """Take a block shaped [frames, channels], which the caller leaves as it is."""
        if len(block):
            self._held.append(block)
            self._count += len(block)
        is_unjudged = not self._past and block.shape[1] > 1 and self._count < SCRAP_FRAMES
        if self._count >= self._size and not is_unjudged:
            yield from self._slices(self._count - self._count % self._size)

    def finish(self) -> Iterator[Samples]:
        if self._count:
            yield from self._slices(self._count)

    def _slices(self, count: int) -> Iterator[Samples]:
        whole = np.concatenate(self._held)
        self._count -= count
        self._held = [whole[count:].copy()]
        for start in range(0, count, self._size):
            piece = whole[start : start + self._size]
            judged = piece[:0] if self._past else whole[:SCRAP_FRAMES]
            if len(self._past) * self._size >= BLOCK_FRAMES:
                judged, self._past = np.concatenate(self._past), []
            self._past.append(piece)
            yield self._mixer.mix(piece, judged)


class Resampler:
    """Changes the rate of mono blocks, exactly as that of a file is changed."""

    def __init__(self, own_rate: int, rate: int) -> None:
        self._stream = None if own_rate == rate else soxr.ResampleStream(own_rate, rate, 1)

    def convert(self, block: Samples, is_last: bool) -> Samples:
        return self._stream.resample_chunk(block, is_last) if self._stream else block
