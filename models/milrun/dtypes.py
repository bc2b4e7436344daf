"""MIL's element types, and the NumPy types that milrun computes them in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

PACKED_BITS = {"int4": 4, "uint1": 1, "uint2": 2, "uint3": 3, "uint4": 4, "uint6": 6}

STORED: dict[str, np.dtype[Any]] = {
    "bool": np.dtype(bool),
    **{f"fp{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    **{f"{kind}{bits}": np.dtype(f"{kind}{bits}") for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{name: np.dtype(f"{name[:-1]}8") for name in PACKED_BITS},
}

COMPUTED = {name: np.dtype(np.float32) if dtype.kind == "f" else dtype for name, dtype in STORED.items()}
