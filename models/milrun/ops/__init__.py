"""MIL's ops in plain NumPy: the specification that every faster form is held to.

An op takes MIL's argument names and defaults, accepts any memory layout and never changes its inputs.
"""

from milrun.ops import (  # noqa: F401 (importing a family registers it)
    activation,
    compression,
    control,
    convolution,
    creation,
    elementwise,
    indexing,
    layout,
    linear,
    normalization,
    pooling,
    random,
    recurrent,
    reduction,
    resizing,
    sampling,
)
from milrun.ops.registry import OPS, check
from milrun.ops.windows import resolve_padding

__all__ = ["OPS", "check", "resolve_padding"]
