"""A sentence's spoken words to their phonemes, each word heard among its neighbours."""

import re
from collections.abc import Iterator, Sequence
from typing import Protocol

from sonant.speech.text.characters import without_rare_letters
from sonant.speech.text.pronouncing import espeak
from sonant.speech.text.pronouncing.alignment import split_like
from sonant.speech.text.pronouncing.alphabet import from_espeak, has_sound
from sonant.speech.text.punctuation import ENDS
from sonant.speech.text.tokenizing.tokens import Token

_WINDOW_WORDS = 20
_CONTEXT_WORDS = 3
_MAX_WINDOW_CHARACTERS = 400  # espeak drops what does not fit its buffers
_SPOKEN_WORD = re.compile(r"([^\s,]{1,36}(?![^\s,-])(?:(?<=\d),\d{1,12})?|[^\s,]{1,36})(,?)")
_PAUSES = frozenset(f"{ENDS})")


class Pronouncer(Protocol):
    """The part of a language that this stage uses."""

    @property
    def stand_in(self) -> str: ...

    def transcribe(self, words: Sequence[str], given: Sequence[str | None]) -> list[str]: ...

    def source_of(self, words: Sequence[str]) -> str: ...


def pronounce(tokens: Sequence[Token], language: Pronouncer) -> list[Token]:
    """The tokens with their phonemes, which do not include their punctuation."""
    written: list[list[str]] = [[] for _ in tokens]
    said: list[list[str]] = [[] for _ in tokens]
    for clause in _clauses(tokens, language.stand_in):
        given = [tokens[index].phonemes for index, _, _ in clause]
        sounds = language.transcribe([word for _, word, _ in clause], given)
        for (index, word, comma), phonemes in zip(clause, sounds, strict=True):
            if has_sound(phonemes):
                written[index].append(word)
                said[index].append(phonemes + comma)
    return [
        token
        if token.phonemes
        else token._replace(phonemes=" ".join(parts), source=language.source_of(words))
        for token, words, parts in zip(tokens, written, said, strict=True)
    ]


def _clauses(tokens: Sequence[Token], stand_in: str) -> Iterator[list[tuple[int, str, str]]]:
    """Spoken words from pause to pause, each with the index of its token and any comma inside that token."""
    clause = []
    for index, token in enumerate(tokens):
        spoken = token.spoken or (stand_in if token.phonemes else "")
        for word, comma in _SPOKEN_WORD.findall(without_rare_letters(spoken)):
            clause.append((index, word, comma))
            if comma:
                yield clause
                clause = []
        if _PAUSES.intersection(token.closing):
            yield clause
            clause = []
    yield clause


def in_context(words: Sequence[str], voice: str) -> Iterator[str]:
    """Each word's phonemes by espeak, which is shown its neighbours too."""
    for start in range(0, len(words), _WINDOW_WORDS):
        first = max(0, start - _CONTEXT_WORDS)
        window = words[first : start + _WINDOW_WORDS + _CONTEXT_WORDS]
        parts = [espeak.phonemes(word, voice) for word in window]
        if len(window) > 1 and sum(map(len, parts)) <= _MAX_WINDOW_CHARACTERS:
            parts = split_like(from_espeak(espeak.transcribe(" ".join(window), voice), voice), parts)
        yield from parts[start - first :][:_WINDOW_WORDS]
