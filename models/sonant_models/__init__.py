"""CLAP and Kokoro as mlpackages: the networks, the store that builds them, and their back ends."""

from sonant_models.errors import StoreError
from sonant_models.store import ModelStore

__all__ = ["ModelStore", "StoreError"]
