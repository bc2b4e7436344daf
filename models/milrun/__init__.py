"""Run Core ML programs anywhere: `milrun.load("any.mlpackage").predict({"x": x})`."""

from milrun.errors import InputError, MilrunError, ModelError
from milrun.model import Model, load
from milrun.signature import Feature
from milrun.threads import set_thread_count, thread_count

__all__ = [
    "Feature",
    "InputError",
    "MilrunError",
    "Model",
    "ModelError",
    "load",
    "set_thread_count",
    "thread_count",
]
