"""Where compiled kernels are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_chosen: list[Path] = []


def set_kernel_cache(folder: str | os.PathLike[str]) -> None:
    """Keep the machine code of kernels in `folder` from now on, unless NUMBA_CACHE_DIR names another."""
    _chosen[:] = [Path(folder)]


def cache_folders() -> list[Path]:
    """List the cache folders in order. One is skipped only if it lacks a kernel and is not writable."""
    named = os.environ.get("NUMBA_CACHE_DIR")
    return [*([Path(named)] if named else []), *_chosen, user_cache_path("milrun")]
