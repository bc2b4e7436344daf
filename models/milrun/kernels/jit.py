"""numba, set up for our kernels: one signature each, no GIL, compiled once to a cache on disk."""

import hashlib
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import numba
import numpy as np
from numba import types
from numba.extending import register_jitable
from numpy.typing import NDArray
from platformdirs import user_cache_path

from milrun.errors import EngineError

Function = TypeVar("Function", bound=Callable[..., Any])


def _array(element: Any, rank: int) -> Any:
    # Any array converts to this type, so nothing compiles twice. Kernels write through pointers.
    return types.Array(element, rank, "A", readonly=True)


# A kernel's annotations are its signature.
Int = Annotated[int, types.int64]
Float = Annotated[float, types.float32]
Floats1 = Annotated[NDArray[np.float32], _array(types.float32, 1)]
Floats2 = Annotated[NDArray[np.float32], _array(types.float32, 2)]
Floats3 = Annotated[NDArray[np.float32], _array(types.float32, 3)]
Floats4 = Annotated[NDArray[np.float32], _array(types.float32, 4)]
Job = Annotated[NDArray[np.int64], _array(types.int64, 1)]
Bytes2 = Annotated[NDArray[np.int8], _array(types.int8, 2)]
Ints1 = Annotated[NDArray[np.int32], _array(types.int32, 1)]
Ints2 = Annotated[NDArray[np.int32], _array(types.int32, 2)]

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_compiling = threading.Lock()

# The cache is named after all the kernels' source, since numba notices a change only in a function's own
# file. It is read now: after an upgrade, a running process must not store its old code under the new name.
_VERSION = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))
_CACHE = Path(numba.config.CACHE_DIR or user_cache_path("milrun")) / _VERSION.hexdigest()[:16]


def subroutine(function: Function) -> Function:
    """A function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A small function that only kernels call, in their inner loops."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def anywhere(function: Function) -> Function:
    """A function that both Python and kernels call."""
    return cast(Function, register_jitable(function))


class Kernel:
    """A function that Python calls. It is loaded from the cache, or compiled, on its first call."""

    def __init__(self, function: Callable[..., None]) -> None:
        self._function = function
        self._compiled: Callable[..., None] | None = None

    def __call__(self, *arguments: Any) -> None:
        try:
            (self._compiled or self.load())(*arguments)
        except Exception as error:
            raise EngineError(f"The kernel {self._function.__name__} failed: {error!r}") from error

    def load(self) -> Callable[..., None]:
        with _compiling:
            if self._compiled is None:
                hints = get_type_hints(self._function, include_extras=True)
                signature = tuple(hint.__metadata__[0] for name, hint in hints.items() if name != "return")
                others, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)
                try:
                    dispatcher = numba.njit(nogil=True, cache=True, **_OPTIONS)(self._function)
                finally:
                    numba.config.CACHE_DIR = others
                # numba's own way to the cache first imports all that it can compile, and SciPy: 0.3 s, 60 MB.
                cached = dispatcher._cache._load_overload(signature, dispatcher.targetctx)
                self._result = cached  # owns the machine code
                self._compiled = cached.entry_point if cached else dispatcher.compile(signature)
            return self._compiled
