"""Kernels: one signature each, no GIL, and compiled once into a cache on disk.

The cache holds plain object files. To load one takes only LLVM, and spares a start the import of numba.
"""

import ctypes
import logging
import os
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import llvmlite
import numpy as np
from llvmlite import binding
from numpy.typing import NDArray

from milrun.errors import EngineError
from milrun.kernel_cache import cache_folders
from milrun.kernels.language import ArrayKind, Kind
from milrun.kernels.processor import PROCESSOR
from milrun.storage import replacing, source_digest

# A kernel's annotations are its signature.
Int = Annotated[int, Kind.INT]
Float = Annotated[float, Kind.FLOAT]
Floats1 = Annotated[NDArray[np.float32], ArrayKind(np.dtype(np.float32), 1)]
Floats2 = Annotated[NDArray[np.float32], ArrayKind(np.dtype(np.float32), 2)]
Floats3 = Annotated[NDArray[np.float32], ArrayKind(np.dtype(np.float32), 3)]
Floats4 = Annotated[NDArray[np.float32], ArrayKind(np.dtype(np.float32), 4)]
Job = Annotated[NDArray[np.int64], ArrayKind(np.dtype(np.int64), 1)]
Longs2 = Annotated[NDArray[np.int64], ArrayKind(np.dtype(np.int64), 2)]
Ints1 = Annotated[NDArray[np.int32], ArrayKind(np.dtype(np.int32), 1)]
Ints2 = Annotated[NDArray[np.int32], ArrayKind(np.dtype(np.int32), 2)]

_HERE = Path(__file__).parent
_SOURCE = source_digest([*_HERE.glob("*.py"), _HERE.with_name("buffers.py"), _HERE.with_name("sizes.py")])
_TARGET = f"{PROCESSOR} {llvmlite.__version__}".encode()
_SUBFOLDER = sha256(_SOURCE + _TARGET).hexdigest()[:16]

_Entry = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_char_p)
_DIGEST_BYTES = sha256().digest_size
_loading = threading.Lock()


@cache
def _engine() -> Any:
    return binding.create_mcjit_compiler(binding.parse_assembly(""), PROCESSOR.target_machine())


class Kernel:
    """A function that Python calls. It is loaded from the cache, or compiled, on its first call."""

    def __init__(self, function: Callable[..., None]) -> None:
        self._function = function
        self._entry: Any = None
        hints = get_type_hints(function, include_extras=True)
        self._kinds = [hint.__metadata__[0] for name, hint in hints.items() if name != "return"]
        self._arrays = [(i, k.dtype, k.rank) for i, k in enumerate(self._kinds) if isinstance(k, ArrayKind)]
        self._layout = struct.Struct("=" + "".join("f4x" if k is Kind.FLOAT else "q" for k in self._kinds))
        source = source_digest([Path(function.__code__.co_filename)])  # it may be outside this folder
        self.name = f"{function.__name__.lstrip('_')}_{source.hex()[:8]}"

    def __call__(self, *arguments: Any) -> None:
        try:
            words = list(arguments)
            for index, dtype, rank in self._arrays:
                array = words[index]
                if not isinstance(array, np.ndarray) or array.ndim != rank or array.dtype != dtype:
                    raise TypeError(f"argument {index} is not a {dtype} array of rank {rank}")
                words[index] = id(array)
            failed = (self._entry or self.load())(self._layout.pack(*words))
        except Exception as error:
            raise EngineError(f"The kernel {self._function.__name__} failed: {error!r}") from error
        if failed:
            raise EngineError(f"The kernel {self._function.__name__} raised an exception.")

    def load(self) -> Any:
        with _loading:
            if self._entry is None:
                engine = _engine()
                engine.add_object_file(binding.ObjectFileRef.from_data(self._machine_code()))
                engine.finalize_object()
                self._entry = _Entry(engine.get_function_address(self.name))
            return self._entry

    def translate(self) -> Any:
        """The kernel as an LLVM module."""
        from milrun.kernels import compiler

        return compiler.translate(self._function, self._kinds, self.name)

    def _machine_code(self) -> bytes:
        code = None
        for folder in cache_folders():
            path = folder / _SUBFOLDER / self.name
            with suppress(OSError):
                stored = path.read_bytes()
                if sha256(stored[_DIGEST_BYTES:]).digest() == stored[:_DIGEST_BYTES]:
                    return stored[_DIGEST_BYTES:]
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                if os.access(path.parent, os.W_OK):
                    code = code or self._compile()
                    with replacing(path) as file:
                        file.write(sha256(code).digest() + code)
                    return code
        _warn_of_no_cache()
        return code or self._compile()

    def _compile(self) -> bytes:
        return bytes(PROCESSOR.target_machine().emit_object(self.translate()))


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger("milrun").warning(
        "Cannot write to %s, so each start compiles its kernels again, which takes seconds. "
        "Set NUMBA_CACHE_DIR to a folder that can be written.",
        cache_folders()[0],
    )
