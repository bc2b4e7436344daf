"""CLAP and Kokoro as mlpackages: the networks, the store that builds them, and the back ends that run them."""

from sonant_models.errors import StoreError
from sonant_models.store import ModelStore

__all__ = ["ModelStore", "StoreError"]
