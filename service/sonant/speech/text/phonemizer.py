"""Text to sentences of phonemes."""

import re
from collections.abc import Iterator, Mapping

from sonant.errors import InvalidInput
from sonant.speech.text import espeak
from sonant.speech.text.alignment import split_like
from sonant.speech.text.alphabet import PUNCTUATION, from_espeak
from sonant.speech.text.languages import find_language
from sonant.speech.text.sentence import Pause, Sentence, Word

_WORD = re.compile(r"(\w(?:\S{0,60}\w)?)([^\w\s]*)")


def check(text: str, language: str) -> None:
    """Raise InvalidInput if the text cannot be said."""
    find_language(language)
    if not _WORD.search(text):
        raise InvalidInput("The text has nothing to say. Give at least one word.")


class Phonemizer:
    def __init__(self, lexicon: Mapping[str, str] | None = None) -> None:
        self._lexicon = dict(lexicon or {})

    def sentences(self, text: str, language: str = "en-us") -> Iterator[Sentence | Pause]:
        voice = find_language(language).espeak_voice
        words: list[re.Match[str]] = []
        for word in _WORD.finditer(text):
            words.append(word)
            if len(words) == 40 or set(word[2]) & set(".!?"):
                yield self._sentence(words, voice)
                words = []
        if words:
            yield self._sentence(words, voice)

    def _sentence(self, words: list[re.Match[str]], voice: str) -> Sentence:
        alone = [from_espeak(espeak.transcribe(word[1], voice), voice) for word in words]
        parts = split_like(from_espeak(espeak.transcribe(" ".join(w[0] for w in words), voice), voice), alone)
        return Sentence(
            tuple(
                Word(w[1], w.start(), self._lexicon.get(w[1], p) + "".join(c for c in w[2] if c in PUNCTUATION))
                for w, p in zip(words, parts, strict=True)
            )
        )
