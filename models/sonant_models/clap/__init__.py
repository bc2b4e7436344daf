"""CLAP: sounds and texts as vectors in one space."""

from sonant_models.clap.model import Clap

__all__ = ["Clap"]
