"""CLAP and Kokoro as mlpackages: the networks, the store that builds them, and their back ends."""

from sonant_models.errors import InvalidModelInput, ModelsError, StoreError, UnknownModel
from sonant_models.progress import Preparation
from sonant_models.store import ModelStore

__all__ = ["InvalidModelInput", "ModelStore", "ModelsError", "Preparation", "StoreError", "UnknownModel"]
