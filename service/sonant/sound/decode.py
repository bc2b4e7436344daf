"""Any audio file, as a stream of 48 kHz mono samples."""

import itertools
import math
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import IO, TypeAlias

import numpy as np
import soxr
from numpy.typing import ArrayLike

from sonant.errors import InvalidInput
from sonant.sound.arrays import Recording, array_blocks
from sonant.sound.channels import Samples, check_channel, mix_down
from sonant.sound.checks import check_duration

__all__ = ["SAMPLE_RATE", "Samples", "Source", "decode"]

SAMPLE_RATE = 48_000

Source: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes] | tuple[ArrayLike, float]


def decode(
    source: Source,
    *,
    start: float = 0.0,
    seeks: bool = True,
    max_seconds: float = math.inf,
    channel: int | None = None,
    on_loss: Callable[[float], None] = lambda seconds: None,
) -> Generator[Samples, None, None]:
    """Yield the source's sound in blocks, from `start` seconds on. Memory does not grow with its length.

    Silence stands in for each damaged stretch, and `on_loss` is told its length in seconds.
    A seek passes over damage, which in a file with no timestamps shifts all later sound. For a file that is
    known to be damaged, `seeks=False` decodes its way to `start`.
    """
    check_channel(channel)
    if isinstance(source, tuple):
        yield from _convert(array_blocks(source, start, max_seconds), max_seconds, channel)
    elif isinstance(source, np.ndarray | list):
        raise InvalidInput("Samples need their rate. Pass the pair (samples, rate).")
    else:
        from sonant.sound.containers import file_blocks, opened  # FFmpeg is slow to load

        with opened(source) as file:
            yield from _convert(file_blocks(file, start, seeks, max_seconds, on_loss), max_seconds, channel)


def _convert(blocks: Iterable[Recording], max_seconds: float, channel: int | None) -> Iterator[Samples]:
    """Mix down and resample. Joined files change their rate midway, so each run has its own resampler."""
    count = 0
    for rate, run in itertools.groupby(blocks, key=lambda block: block[1]):
        for samples in _resample(mix_down((block for block, _ in run), channel), rate):
            count += len(samples)
            check_duration(count / SAMPLE_RATE, max_seconds)
            yield samples
    if count == 0:
        raise InvalidInput("The audio holds no samples. Check that the recording was saved.")


def _resample(blocks: Iterable[Samples], rate: int) -> Iterator[Samples]:
    if rate == SAMPLE_RATE:
        yield from blocks
        return
    resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)
