"""Audio that is already samples: an array, a list, an iterable of blocks, or an .npy file."""

import math
from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from tokenize import TokenError
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike, NDArray

from sonant import limits
from sonant.audio.checks import check_duration, check_layout
from sonant.errors import InvalidInput

RawBlock: TypeAlias = tuple[NDArray[Any], int] | None
"""Samples shaped [frames, channels] and their rate, or None after a stretch of work that found none."""

BLOCK_FRAMES = 1 << 16
_LIVE_FRAMES = 1 << 12  # enough to judge the scale of wide integers by
NO_RATE = "Samples need their rate. Pass the pair (samples, rate) or (blocks, rate)."

_SHAPES = "Samples must be numbers shaped [frames] or [frames, channels]."
_LIST_OF_BLOCKS = "A list is read as one array, so pass a list of blocks as iter(blocks)."


def array_blocks(
    source: tuple[Any, float], start: float, max_seconds: float, *, is_live: bool = False
) -> Iterator[RawBlock]:
    """The blocks of `(samples, rate)` or `(blocks, rate)`, from `start` seconds on."""
    if len(source) != 2 or not isinstance(source[1], Real) or not math.isfinite(source[1]):
        raise InvalidInput(NO_RATE)
    given, rate = source[0], round(source[1])
    if isinstance(given, Iterable) and not isinstance(given, Sequence) and not hasattr(given, "__array__"):
        return _from_stream(given, rate, round(start * rate), is_live)
    return _from_array(as_array(given), rate, round(start * rate), max_seconds)


def _from_array(samples: NDArray[Any], rate: int, skip: int, max_seconds: float) -> Iterator[RawBlock]:
    if 0 < samples.shape[0] < samples.shape[1]:  # librosa and torchaudio put the channels first
        samples = samples.T
    check_layout(rate, samples.shape[1])
    check_duration(len(samples) / rate, max_seconds)
    scale = _Scale(samples.dtype)
    if scale.is_in_doubt:
        for first in range(0, len(samples), BLOCK_FRAMES):
            scale.add(samples[first : first + BLOCK_FRAMES])
            yield None
    kind = scale.true_type()
    for first in range(skip, len(samples), BLOCK_FRAMES):
        yield samples[first : first + BLOCK_FRAMES].astype(kind, copy=False), rate


def _from_stream(given: Iterable[ArrayLike], rate: int, skip: int, is_live: bool) -> Iterator[RawBlock]:
    scale, kind = None, np.dtype(object)
    for block in _regrouped(given, rate, skip, is_live):
        scale = scale or _Scale(block.dtype)
        was_silent = scale.peak == 0
        if scale.is_in_doubt:
            scale.add(block)
        before, kind = kind, scale.true_type()
        if not was_silent and kind != before:
            raise scale.unclear()
        yield block.astype(kind, copy=False), rate


def _regrouped(given: Iterable[ArrayLike], rate: int, skip: int, is_live: bool) -> Iterator[NDArray[Any]]:
    """A stream's samples in the blocks that a whole array is cut into, where that affects the result."""
    held: list[NDArray[Any]] = []
    count, first = 0, None
    for block in filter(len, map(as_array, given)):
        if first is None:
            # A short block may have fewer frames than channels, so its shorter axis is no guide.
            channels_first = block.shape[1] > max(len(block), limits.MAX_CHANNELS)
            first = block.T if channels_first else block
            check_layout(rate, first.shape[1])
            size = _LIVE_FRAMES if is_live else BLOCK_FRAMES
            can_pass = (is_live or first.shape[1] == 1) and not _Scale(first.dtype).is_in_doubt
        block = block.T if channels_first else block
        if (block.dtype, block.shape[1]) != (first.dtype, first.shape[1]):
            raise InvalidInput(
                f"A block has {block.shape[1]} channels of {block.dtype}, and the first had {first.shape[1]} "
                f"of {first.dtype}. Give all blocks one type, and the shape [frames] or [frames, channels]."
            )
        block, skip = block[skip:], max(skip - len(block), 0)
        while len(block):
            piece, block = block[: size - count], block[size - count :]
            held.append(piece.copy())  # the caller may fill the same buffer again
            count += len(piece)
            if can_pass or count == size:
                yield np.concatenate(held)
                held, count = [], 0
    if held:
        yield np.concatenate(held)


def as_array(given: ArrayLike) -> NDArray[Any]:
    """`given` as an array with two axes."""
    try:
        samples = np.asarray(given)
    except ValueError:
        raise InvalidInput(f"{_SHAPES} These rows differ in length. {_LIST_OF_BLOCKS}") from None
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu":
        raise InvalidInput(f"{_SHAPES} {_LIST_OF_BLOCKS}" if isinstance(given, list) else _SHAPES)
    return samples.reshape(-1, 1) if samples.ndim == 1 or not samples.size else samples


class _Scale:
    """Finds the full scale of wide integers from their values: arithmetic and lists widen them unasked."""

    def __init__(self, kind: np.dtype[Any]) -> None:
        self._kind = kind
        self._low = self._high = self._bits = self.peak = 0
        self.is_in_doubt = kind.kind != "f" and kind.itemsize > 2

    def add(self, block: NDArray[Any]) -> None:
        self._low, self._high = min(self._low, int(block.min())), max(self._high, int(block.max()))
        self.peak = max(-self._low, self._high)
        if self.peak <= 2**15:
            self._bits |= int(np.bitwise_or.reduce(block, axis=None))

    def true_type(self) -> np.dtype[Any]:
        """The type whose range is the full scale of the samples so far."""
        if not self.is_in_doubt:
            return self._kind
        if self.peak == 0:
            return np.dtype(np.int16)
        if self._kind.itemsize == 4 and (self.peak > 2**15 or not self._bits % 256):
            return self._kind  # a faint 24-bit recording is small too, but its lowest byte is empty
        if -(2**15) <= self._low < 0 and self._high < 2**15 and self.peak >= 2**8:
            return np.dtype(np.int16)  # too large for 8 bits, and as good as silent in any wider type
        if self.peak > 2**32:
            return self._kind
        raise self.unclear()

    def unclear(self) -> InvalidInput:
        return InvalidInput(
            f"The full scale of {self._kind.name} samples that reach {self.peak:,} is unclear. "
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
