"""Compiles groups of kernels ahead of the first prediction."""

from importlib import import_module

from milrun.errors import InputError

FAMILIES = {  # the modules that hold each one's kernels
    "dense": ("dense", "weights", "transpose"),
    "attention": ("attention", "layer_norm"),
    "depthwise": ("depthwise", "gate"),
    "lstm": ("lstm",),
    "tiled_conv": ("tiled_conv", "plane_weights", "channelwise", "moments"),
    "blas": ("blas",),
    "matvec": ("matvec",),
}


def compile_kernels(*families: str) -> None:
    """Fill the cache of machine code, for these families or for all. Processes may do so side by side."""
    from milrun.kernels.jit import Kernel

    if unknown := set(families) - FAMILIES.keys():
        raise InputError(f"There is no family of kernels {min(unknown)!r}; there are {', '.join(FAMILIES)}.")
    for family in families or FAMILIES:
        for module in FAMILIES[family]:
            for value in vars(import_module(f"milrun.kernels.{module}")).values():
                if isinstance(value, Kernel):
                    value.load()
