"""Kokoro: phonemes to speech."""

from sonant_models.kokoro.chain import Utterance
from sonant_models.kokoro.model import Kokoro

__all__ = ["Kokoro", "Utterance"]
