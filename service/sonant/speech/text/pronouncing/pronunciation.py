"""A sentence's spoken words to their phonemes, each word heard among its neighbours."""

import re
from collections.abc import Iterator, Sequence

from sonant.speech.text.characters import without_rare_letters
from sonant.speech.text.languages import english_sounds
from sonant.speech.text.pronouncing import espeak
from sonant.speech.text.pronouncing.alignment import split_like
from sonant.speech.text.pronouncing.alphabet import from_espeak, has_sound, restressed
from sonant.speech.text.tokenizing.tokens import Token

_WINDOW_WORDS = 20
_CONTEXT_WORDS = 3
_MAX_WINDOW_CHARACTERS = 400  # espeak drops what does not fit its buffers
_SPOKEN_WORD = re.compile(r"([^\s,]{1,36}(?![^\s,-])(?:(?<=\d),\d{1,12})?|[^\s,]{1,36})(,?)")
_PAUSES = frozenset(";:,.!?—…)")


def pronounce(tokens: Sequence[Token], voice: str) -> list[str]:
    """Each token's phonemes, without its punctuation."""
    said: list[list[str]] = [[] for _ in tokens]
    for clause in _clauses(tokens):
        words = [word for _, word, _ in clause]
        if _is_english(voice):
            given = [tokens[index].phonemes for index, _, _ in clause]
            sounds = english_sounds.in_clause(words, given, voice)
        else:
            sounds = list(_in_context(words, voice))
        for (index, _, comma), phonemes in zip(clause, sounds, strict=True):
            if has_sound(phonemes):
                said[index].append(phonemes + comma)
    if _is_english(voice) and len(tokens) == 1 and len(said[0]) == 1 and not tokens[0].stress:
        said[0] = [restressed(said[0][0], 2)]  # even "of" is stressed when it is all that is said
    return [token.phonemes or " ".join(parts) for token, parts in zip(tokens, said, strict=True)]


def alone(word: str, voice: str) -> str:
    """The word said by itself."""
    return english_sounds.alone(word, voice) if _is_english(voice) else espeak.phonemes(word, voice)


def _is_english(voice: str) -> bool:
    return voice.startswith("en")


def _clauses(tokens: Sequence[Token]) -> Iterator[list[tuple[int, str, str]]]:
    """Spoken words from pause to pause, each with the index of its token and any comma inside that token."""
    clause = []
    for index, token in enumerate(tokens):
        for word, comma in _SPOKEN_WORD.findall(without_rare_letters(token.spoken)):
            clause.append((index, word, comma))
            if comma:
                yield clause
                clause = []
        if _PAUSES.intersection(token.closing):
            yield clause
            clause = []
    yield clause


def _in_context(words: Sequence[str], voice: str) -> Iterator[str]:
    for start in range(0, len(words), _WINDOW_WORDS):
        first = max(0, start - _CONTEXT_WORDS)
        window = words[first : start + _WINDOW_WORDS + _CONTEXT_WORDS]
        parts = [alone(word, voice) for word in window]
        if len(window) > 1 and sum(map(len, parts)) <= _MAX_WINDOW_CHARACTERS:
            parts = split_like(from_espeak(espeak.transcribe(" ".join(window), voice), voice), parts)
        yield from parts[start - first :][:_WINDOW_WORDS]
