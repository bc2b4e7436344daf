"""Any audio file, as a stream of 48 kHz mono samples."""

import itertools
import math
import os
from collections.abc import Generator, Iterable, Iterator
from typing import IO, Any, TypeAlias

import numpy as np
import soxr
from numpy.typing import NDArray

from sonant.errors import InvalidInput
from sonant.sound.checks import check_duration, check_layout
from sonant.sound.containers import BLOCK_FRAMES, Recording, file_blocks, opened

SAMPLE_RATE = 48_000

Samples: TypeAlias = NDArray[np.float32]
Source: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes] | Recording

_LOUDEST_SAMPLE = 2.0**32  # some float files keep the scale of 32-bit integers


def decode(
    source: Source, *, start: float = 0.0, max_seconds: float = math.inf
) -> Generator[Samples, None, None]:
    """Yield the source's sound in blocks, from `start` seconds on. Memory does not grow with its length."""
    if isinstance(source, tuple):
        yield from _convert(_array_blocks(*source, start), max_seconds)
    elif isinstance(source, np.ndarray):
        raise InvalidInput("Samples need their rate. Pass the pair (samples, rate).")
    else:
        with opened(source) as file:
            yield from _convert(file_blocks(file, start, max_seconds), max_seconds)


def _convert(blocks: Iterable[Recording], max_seconds: float) -> Iterator[Samples]:
    """Mix down and resample. Joined files change their rate midway, so each run has its own resampler."""
    count = 0
    for rate, run in itertools.groupby(blocks, key=lambda block: block[1]):
        for samples in _resample((_mono(block) for block, _ in run), rate):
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


def _mono(block: NDArray[Any]) -> Samples:
    """The channels' mean, from -1 to 1. Every sample format takes the same steps, so all round alike."""
    if block.dtype.kind == "f" and not np.abs(block).max() <= _LOUDEST_SAMPLE:
        raise InvalidInput(
            "The audio holds samples that are not finite (NaN or infinity) or are far out of range. "
            "Export it again."
        )
    mono = block[:, 0].astype(np.float32)
    for channel in block.T[1:]:
        mono += channel.astype(np.float32, copy=False)
    full_scale = 1.0 if block.dtype.kind == "f" else 2.0 ** (8 * block.itemsize - 1)
    if block.dtype.kind == "u":
        mono -= full_scale * block.shape[1]
    mono /= full_scale * block.shape[1]
    return mono


def _array_blocks(samples: NDArray[Any], rate: int, start: float) -> Iterator[Recording]:
    samples = np.asarray(samples)
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu":
        raise InvalidInput("Samples must be numbers shaped [frames] or [frames, channels].")
    samples = samples[:, None] if samples.ndim == 1 else samples
    check_layout(rate, samples.shape[1])
    for first in range(round(start * rate), len(samples), BLOCK_FRAMES):
        yield samples[first : first + BLOCK_FRAMES], rate
