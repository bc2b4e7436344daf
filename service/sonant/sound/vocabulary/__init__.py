"""The built-in everyday sounds: they name what is heard, and are the yardstick for any other label."""

from sonant.sound.vocabulary.vectors import load_vocabulary
from sonant.sound.vocabulary.vocabulary import Vocabulary

__all__ = ["Vocabulary", "load_vocabulary"]
