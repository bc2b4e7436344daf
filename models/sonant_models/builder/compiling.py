"""Compiles milrun's kernels, in a child process."""

import gc
import sys

import milrun


def compile_family(family: str) -> None:
    gc.disable()  # numba makes millions of objects, and keeps most of them
    sys.modules["scipy"] = None  # type: ignore[assignment]  # numba would import it, only to look for BLAS
    milrun.compile_kernels(family)
    del sys.modules["scipy"]
    gc.freeze()
    gc.enable()
