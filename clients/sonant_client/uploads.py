"""Turns the audio that callers have into a file that can be sent piece by piece, and sent again."""

import io
import math
import os
import shutil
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


def sample_rate_of(audio: object) -> int | None:
    """Returns the rate of `(samples, rate)`, or None for a file, which states its own."""
    match audio:
        case (_, int() | float() | np.number() as rate) if 1 <= float(rate) < math.inf:
            return round(float(rate))
    return None


@contextmanager
def open_audio(audio: Audio) -> Iterator[IO[bytes]]:
    """Opens the audio as a seekable file. A file that the caller opened is left open."""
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


def _write(audio: Any, file: IO[bytes]) -> None:
    match audio:
        case (samples, _) if sample_rate_of(audio):
            try:
                np.save(file, samples, allow_pickle=False)
            except ValueError:
                raise InvalidRequest("Samples must be an array of numbers.") from None
        case io.TextIOBase():
            raise InvalidRequest("The audio file is open as text. Open it with mode 'rb'.")
        case _ if hasattr(audio, "read"):
            # A pipe or a decompressor: its length is not known until it has been read.
            if hasattr(audio, "seekable") and audio.seekable():
                audio.seek(0)
            shutil.copyfileobj(audio, file)
        case _:
            raise InvalidRequest(
                "Audio must be a path, bytes, an open file, or an array with its rate: (samples, rate)."
            )
