"""Live audio as the server takes it: messages of 16-bit mono PCM."""

from collections.abc import AsyncIterable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sonant_client.errors import InvalidRequest

Block: TypeAlias = NDArray[Any] | bytes
LiveAudio: TypeAlias = tuple[Block | Iterable[Block] | AsyncIterable[Block], int]
"""`(blocks, sample_rate)`. Only `AsyncClient` takes an async iterable."""

_MESSAGE_BYTES = 1 << 16


def pcm_messages(block: object) -> Iterator[bytes]:
    data = bytes(block) if isinstance(block, bytes | bytearray | memoryview) else _pcm(np.asarray(block))
    return (data[start : start + _MESSAGE_BYTES] for start in range(0, len(data), _MESSAGE_BYTES))


def _pcm(samples: NDArray[Any]) -> bytes:
    is_float = samples.dtype.kind == "f"
    if (
        samples.ndim not in (1, 2)
        or not (is_float or samples.dtype == np.int16)
        or not np.isfinite(samples).all()
    ):
        raise InvalidRequest(
            "A block must be bytes of 16-bit mono PCM, or an array of int16 or of floats from -1 to 1, "
            "shaped [frames] or [frames, channels]."
        )
    if samples.ndim == 2 and samples.shape[1] > max(len(samples), 64):  # the channels come first
        samples = samples.T
    mono = samples.mean(axis=1) if samples.ndim == 2 else samples
    scaled = np.rint(mono * np.float64(2**15 if is_float else 1))
    return bytes(scaled.clip(-(2**15), 2**15 - 1).astype("<i2").tobytes())
