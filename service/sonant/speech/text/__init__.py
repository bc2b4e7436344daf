"""Text as people write it, turned into Kokoro's phonemes word by word."""

from sonant.speech.text.decoding import decode_text
from sonant.speech.text.languages import LANGUAGES, find_language
from sonant.speech.text.lexicon import read_lexicon
from sonant.speech.text.phonemizer import Phonemizer
from sonant.speech.text.sentence import Pause, Sentence, Word

__all__ = [
    "LANGUAGES",
    "Pause",
    "Phonemizer",
    "Sentence",
    "Word",
    "decode_text",
    "find_language",
    "read_lexicon",
]
