"""Speech: text becomes sentences of phonemes, then pieces, then chunks of audio with their word times."""

from sonant.speech.results import Chunk, Speech, WordTime
from sonant.speech.synthesizer import Synthesizer

__all__ = ["Chunk", "Speech", "Synthesizer", "WordTime"]
