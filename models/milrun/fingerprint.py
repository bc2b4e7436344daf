"""What milrun's arithmetic depends on. Whatever was packed or measured under another fingerprint is stale."""

import sys
from functools import cache
from hashlib import sha256
from pathlib import Path

import numpy as np

from milrun.storage import source_digest

CODE = source_digest(Path(__file__).parent.rglob("*.py")).hex()[:16]


@cache
def arithmetic() -> str:
    """A hash of the kind of kernels and of the libraries that compute. Unlike CODE, it loads LLVM."""
    import llvmlite

    from milrun.kernels.processor import PROCESSOR

    kernels = PROCESSOR.is_x86, PROCESSOR.register_floats, PROCESSOR.multiplies_pairs, PROCESSOR.byte_product
    libraries = sys.version_info[:2], np.__version__, llvmlite.__version__
    return sha256(repr((kernels, libraries)).encode()).hexdigest()[:16]


def platform() -> str:
    """The same, and the very processor, for what was chosen by its speed."""
    from milrun.kernels.processor import PROCESSOR

    return f"{arithmetic()} {PROCESSOR}"
