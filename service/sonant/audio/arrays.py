"""Audio that is already samples: an array, a list, or an .npy file, with its rate."""

import math
from collections.abc import Iterator
from numbers import Real
from tokenize import TokenError
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike, NDArray

from sonant.audio.checks import check_duration, check_layout
from sonant.errors import InvalidInput

Recording: TypeAlias = tuple[NDArray[Any], int]
"""Samples shaped [frames] or [frames, channels], and their rate: what `soundfile.read` returns."""

BLOCK_FRAMES = 1 << 16

_SHAPES = "Samples must be numbers shaped [frames] or [frames, channels]."


def array_blocks(recording: tuple[ArrayLike, float], start: float, max_seconds: float) -> Iterator[Recording]:
    """Blocks shaped [frames, channels], from `start` seconds on."""
    if len(recording) != 2 or not isinstance(recording[1], Real) or not math.isfinite(recording[1]):
        raise InvalidInput("Samples need their rate. Pass the pair (samples, rate).")
    samples, rate = _frames_by_channels(recording[0]), round(recording[1])
    check_layout(rate, samples.shape[1])
    check_duration(len(samples) / rate, max_seconds)
    kind = _true_type(samples)
    for first in range(round(start * rate), len(samples), BLOCK_FRAMES):
        yield samples[first : first + BLOCK_FRAMES].astype(kind, copy=False), rate


def _frames_by_channels(given: ArrayLike) -> NDArray[Any]:
    try:
        samples = np.asarray(given)
    except ValueError:
        raise InvalidInput(f"{_SHAPES} These rows differ in length.") from None
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu":
        raise InvalidInput(_SHAPES)
    if samples.ndim == 1 or not samples.size:
        return samples.reshape(-1, 1)
    # librosa and torchaudio put the channels first, and soundfile last.
    return samples.T if samples.shape[0] < samples.shape[1] else samples


def _true_type(samples: NDArray[Any]) -> np.dtype[Any]:
    """The type whose range is the samples' full scale. Arithmetic and lists widen integers unasked."""
    kind = samples.dtype
    if kind.kind == "f" or kind.itemsize <= 2:
        return kind
    low, high = int(samples.min(initial=0)), int(samples.max(initial=0))
    peak = max(-low, high)
    if peak == 0:
        return np.dtype(np.int16)
    if kind.itemsize == 4 and (peak > 2**15 or not np.bitwise_or.reduce(samples, axis=None) % 256):
        return kind  # a faint 24-bit recording is small too, but its lowest byte is empty
    if -(2**15) <= low < 0 and high < 2**15 and peak >= 2**8:
        return np.dtype(np.int16)  # too large for 8 bits, and as good as silent in any wider type
    if peak > 2**32:
        return kind
    raise InvalidInput(
        f"The full scale of {kind.name} samples that reach {peak:,} is unclear. "
        "Give floats from -1 to 1, or an array of uint8, int16 or int32 that uses its type's range."
    )


def file_or_samples(file: IO[bytes], sample_rate: float | None) -> IO[bytes] | tuple[NDArray[Any], float]:
    """An upload as a source: an .npy file holds samples, and anything else is taken for an audio file."""
    file.seek(0)
    is_npy = file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX
    if is_npy and sample_rate:
        return _map_npy(file), sample_rate
    if is_npy:
        raise InvalidInput("An .npy file does not hold its rate. Send sample_rate with it.")
    if sample_rate:
        raise InvalidInput(
            "sample_rate is only for an .npy file, since others hold their rate. Leave it out."
        )
    return file


def _map_npy(file: IO[bytes]) -> NDArray[Any]:
    """The array in an .npy file on disk: mapped, so its header cannot claim memory, and never unpickled."""
    file.seek(0)
    try:
        read_header = (
            npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        )
        shape, by_columns, kind = read_header(file)
        if kind.kind not in "fiu":
            raise InvalidInput(_SHAPES)
        return np.memmap(file, kind, "r", file.tell(), shape, "F" if by_columns else "C")
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError, RecursionError) as error:
        raise InvalidInput("The .npy file is damaged or cut short. Write it with numpy.save.") from error
