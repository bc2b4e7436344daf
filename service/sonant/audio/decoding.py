"""Decoding, mixing down and resampling a source, block by block."""

import itertools
import math
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import IO, TypeAlias

import numpy as np
import soxr
from numpy.typing import ArrayLike

from sonant.audio.arrays import Recording, array_blocks
from sonant.audio.channels import Samples, check_channel, mix_down
from sonant.audio.checks import check_duration
from sonant.errors import InvalidInput

Source: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes] | tuple[ArrayLike, float]


def decode(
    source: Source,
    rate: int,
    *,
    start: float = 0.0,
    seeks: bool = True,
    max_seconds: float = math.inf,
    channel: int | None = None,
    on_loss: Callable[[float], None] = lambda seconds: None,
) -> Generator[Samples, None, None]:
    """Yield the source's sound in mono blocks at `rate`, from `start` seconds on, in constant memory.

    Silence stands in for each damaged stretch, and `on_loss` is told its length in seconds.
    A seek passes over damage, which in a file with no timestamps shifts all later sound. For a file that is
    known to be damaged, `seeks=False` decodes its way to `start`.
    """
    check_channel(channel)
    if isinstance(source, tuple):
        yield from _convert(array_blocks(source, start, max_seconds), rate, max_seconds, channel)
    elif isinstance(source, np.ndarray | list):
        raise InvalidInput("Samples need their rate. Pass the pair (samples, rate).")
    else:
        from sonant.audio.containers import file_blocks, opened  # FFmpeg is slow to load

        with opened(source) as file:
            yield from _convert(
                file_blocks(file, start, seeks, max_seconds, on_loss), rate, max_seconds, channel
            )


def _convert(
    blocks: Iterable[Recording], rate: int, max_seconds: float, channel: int | None
) -> Iterator[Samples]:
    """Mix down and resample. Joined files change their rate midway, so each run has its own resampler."""
    count = 0
    for own_rate, run in itertools.groupby(blocks, key=lambda block: block[1]):
        for samples in _resample(mix_down((block for block, _ in run), channel), own_rate, rate):
            count += len(samples)
            check_duration(count / rate, max_seconds)
            yield samples
    if count == 0:
        raise InvalidInput("The audio holds no samples. Check that the recording was saved.")


def _resample(blocks: Iterable[Samples], own_rate: int, rate: int) -> Iterator[Samples]:
    if own_rate == rate:
        yield from blocks
        return
    resampler = soxr.ResampleStream(own_rate, rate, 1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)
