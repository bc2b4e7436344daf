"""Speech: a document's spans become sentences of phonemes, pieces, then chunks of audio with word times."""

from sonant.speech.reading import Reading
from sonant.speech.results import Chunk, Speech, WordTime
from sonant.speech.synthesizer import Synthesizer

__all__ = ["Chunk", "Reading", "Speech", "Synthesizer", "WordTime"]
