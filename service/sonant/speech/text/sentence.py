"""What text becomes: sentences of words, and pauses."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Word:
    """A word as the user wrote it, found at `offset` characters into their text.

    `phonemes` carries the word's punctuation, and has spaces where one written word is
    several spoken ones ("$4.50"). It always has a sound in it, and may be of any length.
    `spoken` is the same in plain words ("four dollars and fifty cents").
    `rule` names what chose those words, and is empty for a word that is said as written.
    `source` names where the phonemes came from, such as "dictionary" or "guess".
    """

    text: str
    offset: int
    phonemes: str
    spoken: str = ""
    rule: str = ""
    source: str = ""


@dataclass(frozen=True, slots=True)
class Sentence:
    words: tuple[Word, ...]
    ends_paragraph: bool = False

    @property
    def phonemes(self) -> str:
        """The model's input."""
        return " ".join(word.phonemes for word in self.words)

    @property
    def spoken(self) -> str:
        """The plain words that will be said."""
        return " ".join(word.spoken for word in self.words)


@dataclass(frozen=True, slots=True)
class Pause:
    seconds: float
