"""CLAP and Kokoro as mlpackages: the networks, the store that builds them, and their back ends."""

from sonant_models.errors import InvalidModelInput, ModelsError, StoreError, UnknownModel
from sonant_models.model_store import ModelStore, Status
from sonant_models.store.progress import Preparation

__all__ = [
    "InvalidModelInput",
    "ModelStore",
    "ModelsError",
    "Preparation",
    "Status",
    "StoreError",
    "UnknownModel",
]
