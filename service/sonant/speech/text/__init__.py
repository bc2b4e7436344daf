"""Text as people write it, turned into Kokoro's phonemes word by word."""

from sonant.speech.text.languages import LANGUAGES, find_language
from sonant.speech.text.phonemizer import Phonemizer
from sonant.speech.text.pronouncing.lexicon import read_lexicon
from sonant.speech.text.sentence import Pause, Sentence, Word

__all__ = [
    "LANGUAGES",
    "Pause",
    "Phonemizer",
    "Sentence",
    "Word",
    "find_language",
    "read_lexicon",
]
