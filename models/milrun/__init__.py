"""Run Core ML programs anywhere: `milrun.load("any.mlpackage").predict({"x": x})`."""

from milrun.errors import EngineError, InputError, MilrunError, ModelError
from milrun.families import compile_kernels
from milrun.kernel_cache import set_kernel_cache
from milrun.model import Model, Products, available_products, load
from milrun.quantized import quantized_matvec
from milrun.signature import Feature
from milrun.threads import set_thread_count, thread_count

__all__ = [
    "EngineError",
    "Feature",
    "InputError",
    "MilrunError",
    "Model",
    "ModelError",
    "Products",
    "available_products",
    "compile_kernels",
    "load",
    "quantized_matvec",
    "set_kernel_cache",
    "set_thread_count",
    "thread_count",
]
