"""Decoding, mixing down and resampling a source, block by block."""

import math
import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import IO, TypeAlias

import numpy as np
import soxr
from numpy.typing import ArrayLike

from sonant.audio.arrays import NO_RATE, RawBlock, array_blocks
from sonant.audio.channels import Mixer, Samples, check_channel
from sonant.audio.checks import check_duration
from sonant.errors import InvalidInput

Source: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes] | tuple[ArrayLike | Iterable[ArrayLike], float]
"""A path, a file's bytes, a binary file, `(samples, rate)` or `(blocks, rate)`."""

_NOTHING = np.empty(0, np.float32)


@dataclass
class AudioInfo:
    """What decoding has found out about a source so far."""

    duration: float = 0.0
    sample_rate: int = 0
    """The source's own rate. If it changes midway, this is the lowest."""
    losses: list[float] = field(default_factory=list)
    """The length in seconds of each damaged stretch, which silence stands in for."""

    @property
    def lost_seconds(self) -> float:
        return math.fsum(self.losses)


def decode(
    source: Source,
    rate: int,
    *,
    start: float = 0.0,
    seeks: bool = True,
    max_seconds: float = math.inf,
    channel: int | None = None,
    info: AudioInfo | None = None,
) -> Generator[Samples, None, None]:
    """Yield the source's sound in mono blocks at `rate`, from `start` seconds on, and fill in `info`.

    Memory does not grow with the source's length. Each block takes little work, so that the caller can
    pause between any two; while the decoder finds no sound, the blocks are empty.

    A seek passes over damage, which in a file with no timestamps shifts all later sound. For a file that is
    known to be damaged, `seeks=False` decodes its way to `start`.
    """
    check_channel(channel)
    info, count = info or AudioInfo(), 0
    with closing(_read(source, start, seeks, max_seconds, info)) as blocks:
        for samples in _convert(blocks, rate, channel, info):
            count += len(samples)
            info.duration = count / rate
            check_duration(info.duration, max_seconds)
            yield samples
    if count == 0:
        raise InvalidInput("The audio holds no samples. Check that the recording was saved.")


def raw_blocks(source: Source) -> Generator[RawBlock, None, None]:
    """The source's sound at its own rate and in its own channels, as soon as it comes."""
    if isinstance(source, tuple):
        yield from array_blocks(source, 0, math.inf, is_live=True)
    else:
        yield from _read(source, 0, False, math.inf, AudioInfo())


def _read(
    source: Source, start: float, seeks: bool, max_seconds: float, info: AudioInfo
) -> Generator[RawBlock, None, None]:
    if isinstance(source, tuple):
        yield from array_blocks(source, start, max_seconds)
    elif isinstance(source, str | os.PathLike | bytes | bytearray) or hasattr(source, "read"):
        from sonant.audio.containers import file_blocks, opened  # FFmpeg is slow to load

        with opened(source) as file:
            yield from file_blocks(file, start, seeks, max_seconds, info.losses.append)
    else:
        raise InvalidInput(NO_RATE)


def _convert(
    blocks: Iterable[RawBlock], rate: int, channel: int | None, info: AudioInfo
) -> Iterator[Samples]:
    """Mix down and resample. Joined files change their rate midway, and both then start afresh."""
    own_rate = resampler = None
    for block in blocks:
        if block is None:
            yield _NOTHING
            continue
        if block[1] != own_rate:
            if resampler:
                yield resampler.resample_chunk(_NOTHING, last=True)
            own_rate, mixer = block[1], Mixer(channel)
            resampler = None if own_rate == rate else soxr.ResampleStream(own_rate, rate, 1)
            info.sample_rate = min(own_rate, info.sample_rate or own_rate)
        mono = mixer.mix(block[0])
        yield resampler.resample_chunk(mono) if resampler else mono
    if resampler:
        yield resampler.resample_chunk(_NOTHING, last=True)
