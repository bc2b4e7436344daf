"""Products with quantised data, for use outside a model."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from milrun.buffers import Floats


def quantized_matvec(blocks: Iterable[tuple[NDArray[np.int8], Floats]], vector: Floats) -> Floats:
    """`codes @ vector * scales[:, 0] + scales[:, 1]` for each block of `(codes, scales)`, joined."""
    from milrun.kernels.matvec import matvec  # brings in LLVM

    return matvec(blocks, vector)
