"""Arrays to and from .npz bodies. Sizes are checked before memory is spent, and nothing is unpickled."""

import io
import math
import struct
import tokenize
import zipfile
import zlib
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from sonant import limits
from sonant.errors import InvalidInput, LimitExceeded

MAX_DIRECTORY_BYTES = 16 * 1024  # zipfile reads the whole list of members at once

# What zipfile and NumPy's header parser raise on damaged bytes.
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, struct.error, tokenize.TokenError,
    ValueError, EOFError, OSError, RuntimeError, SyntaxError, TypeError, OverflowError,
)  # fmt: skip


def read_npz(file: BinaryIO) -> dict[str, NDArray[Any]]:
    try:
        _check_directory(file)
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            _check_size(sum(member.file_size for member in members))
            return {m.filename.removesuffix(".npy"): _read_array(archive, m) for m in members}
    except _DAMAGE as error:
        raise InvalidInput("The body is not a readable .npz file. Make one with numpy.savez.") from error


def write_npz(arrays: dict[str, NDArray[Any]]) -> memoryview:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getbuffer()


def _check_directory(file: BinaryIO) -> None:
    """An .npz within the limits ends in a plain end record, with no ZIP64 locator before it."""
    file.seek(-42, io.SEEK_END)
    before, mark, directory_bytes = struct.unpack("<4s16x4s8xI6x", file.read())
    if mark != b"PK\x05\x06":
        raise zipfile.BadZipFile
    if before == b"PK\x06\x07" or directory_bytes > MAX_DIRECTORY_BYTES:
        raise LimitExceeded("The .npz has too many arrays, or too large ones. Send only the model's inputs.")


def _check_size(size_bytes: int) -> None:
    if size_bytes > limits.MAX_TENSOR_BYTES:
        raise LimitExceeded(
            f"The arrays unpack to more than {limits.MAX_TENSOR_BYTES // limits.MIB} MiB. "
            "Send shorter inputs, as float32."
        )


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile  # the other methods unpack without bound
    with archive.open(member) as file:
        first_version = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(file)
        if dtype.kind not in "biuf":
            raise InvalidInput(f"The array {member.filename[:80]!r} holds {dtype.name}, not real numbers.")
        size_bytes = math.prod(shape) * dtype.itemsize
        _check_size(size_bytes)
        if size_bytes != member.file_size - file.tell():
            raise zipfile.BadZipFile
        file.seek(0)
        array: NDArray[Any] = npy.read_array(file, allow_pickle=False)
        return array
