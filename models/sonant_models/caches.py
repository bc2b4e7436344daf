"""Points the caches of this process and its children at the model store."""

from __future__ import annotations

import os
from pathlib import Path

import milrun

_child_variables: dict[str, str] = {}


def follow_store(home: Path) -> None:
    """Keep caches under `home`, except those that NUMBA_CACHE_DIR or HF_HOME already place."""
    milrun.set_kernel_cache(home / "kernels")
    _child_variables["NUMBA_CACHE_DIR"] = str(home / "kernels")
    # Downloads stay in Hugging Face's own cache, which other programs share, if there can be one.
    shared = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface").expanduser().absolute()
    nearest = next(folder for folder in (shared, *shared.parents) if os.path.exists(folder))  # noqa: PTH110
    if nearest != shared and not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        _child_variables["HF_HOME"] = str(home / "downloads")


def child_environment() -> dict[str, str]:
    return _child_variables | dict(os.environ)
