"""What milrun's arithmetic depends on. Whatever was packed or measured under another fingerprint is stale."""

import sys
from functools import cache
from hashlib import sha256
from pathlib import Path

import numpy as np

from milrun.storage import source_digest

CODE = source_digest(Path(__file__).parent.rglob("*.py")).hex()[:16]


@cache
def platform() -> str:
    """A hash of the processor's features and of the libraries that compute. Unlike CODE, it loads LLVM."""
    import llvmlite

    from milrun.kernels.processor import PROCESSOR

    libraries = sys.version_info[:2], np.__version__, llvmlite.__version__
    return sha256(repr((PROCESSOR, libraries)).encode()).hexdigest()[:16]
