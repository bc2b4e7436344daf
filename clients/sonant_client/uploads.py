"""Turns the audio that callers have into a file that can be sent piece by piece, and sent again."""

import io
import os
import shutil
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sonant_client.errors import InvalidRequest

Audio: TypeAlias = str | os.PathLike[str] | bytes | bytearray | IO[bytes] | tuple[NDArray[Any], int]
"""A path, a file's bytes, a file open for binary reading, or `(samples, sample_rate)`."""

_WAV_INTEGERS, _WAV_FLOATS = 1, 3
_WAV_MAX_BYTES = 0xFFFFFFFF
_FRAMES_PER_WRITE = 1 << 16


@contextmanager
def open_audio(audio: Audio) -> Iterator[IO[bytes]]:
    """A seekable file of the audio. A file that the caller opened stays open."""
    if isinstance(audio, str | os.PathLike):
        with Path(audio).expanduser().open("rb") as named, open_audio(named) as file:
            yield file
    elif isinstance(audio, bytes | bytearray):
        yield io.BytesIO(audio)
    elif isinstance(audio, io.BufferedReader | io.BufferedRandom | io.BytesIO) and audio.seekable():
        yield audio
    else:
        with tempfile.TemporaryFile() as copy:
            _write(audio, copy)
            copy.flush()
            yield copy


def _write(audio: object, file: IO[bytes]) -> None:
    match audio:
        case (np.ndarray() as samples, rate) if isinstance(rate, int | float | np.number) and rate >= 1:
            _write_wav(samples, round(float(rate)), file)
        case io.TextIOBase():
            raise InvalidRequest("The audio file is open as text. Open it with mode 'rb'.")
        case _ if hasattr(audio, "read"):
            # A pipe or a decompressor: its length is not known until it has been read.
            source: Any = audio
            if hasattr(source, "seekable") and source.seekable():
                source.seek(0)
            shutil.copyfileobj(source, file)
        case _:
            raise InvalidRequest(
                "Audio must be a path, bytes, an open file, or an array with its rate: (samples, rate)."
            )


def _write_wav(samples: NDArray[Any], rate: int, file: IO[bytes]) -> None:
    if samples.ndim not in (1, 2) or samples.size == 0:
        raise InvalidRequest(
            f"Samples must have one or two axes and not be empty, but have shape {samples.shape}."
        )
    frames = np.atleast_2d(samples)
    if frames.shape[0] < frames.shape[1]:  # librosa and torchaudio put channels first, soundfile last
        frames = frames.T
    if samples.dtype.kind == "f":
        encoding, dtype = _WAV_FLOATS, np.dtype("<f4")
    elif samples.dtype.name in ("uint8", "int16", "int32"):
        encoding, dtype = _WAV_INTEGERS, samples.dtype.newbyteorder("<")
    else:
        raise InvalidRequest(f"The full scale of {samples.dtype} samples is unclear. Give floats or int16.")
    channels = frames.shape[1]
    frame_bytes = channels * dtype.itemsize
    size = len(frames) * frame_bytes
    if frame_bytes > 0xFFFF or max(size + 36, rate * frame_bytes) >= _WAV_MAX_BYTES:
        raise InvalidRequest(
            f"Samples of shape {samples.shape} at {rate} Hz are more than a WAV file can hold."
        )
    # The standard library's wave module writes no floats.
    layout = struct.pack(
        "<HHIIHH", encoding, channels, rate, rate * frame_bytes, frame_bytes, 8 * dtype.itemsize
    )
    file.write(
        struct.pack("<4sI4s4sI16s4sI", b"RIFF", size + 36, b"WAVE", b"fmt ", 16, layout, b"data", size)
    )
    for start in range(0, len(frames), _FRAMES_PER_WRITE):
        file.write(frames[start : start + _FRAMES_PER_WRITE].astype(dtype).tobytes())
