"""Words with two readings get the one that their sentence means."""

import re
from collections.abc import Iterator

from sonant.speech.text.languages.english import sounds
from sonant.speech.text.languages.english.homographs.variants import TAGS, Variant, variants
from sonant.speech.text.tokenizing.tokens import Token

_WORD = re.compile(r"(?<![^\s,-])[A-Za-z]{3,24}(?=(?:'s)?(?![^\s,-]))")
_KINDS = [Variant(tags[0], tags, "") for tags in (("NOUN", "NAME"), ("ADJ",), (*TAGS[:3], "ADV", "OTHER"))]


def part_of_speech(before: str, text: str) -> str:
    """NOUN or ADJ, if the first word of `text` is one when it comes after `before`."""
    from sonant.speech.text.languages.english.homographs.model import PIECE, trained, window

    earlier = PIECE.findall(before)
    return trained().choose(_KINDS, *window(earlier + PIECE.findall(text), len(earlier))).name


def choose(tokens: list[Token], voice: str) -> Iterator[Token]:
    """The tokens, with phonemes for each that has none yet and has a word of two readings."""
    for sentence in _sentences(tokens):
        found = [_homographs(sentence, index, voice) for index in range(len(sentence))]
        yield from _choose_in(sentence, found, voice) if any(found) else sentence


def _sentences(tokens: list[Token]) -> Iterator[list[Token]]:
    start = 0
    for end, token in enumerate(tokens, 1):
        if end == len(tokens) or (token.trail and not tokens[end].text[:1].islower() and _has_stop(token)):
            yield tokens[start:end]
            start = end


def _has_stop(token: Token) -> bool:
    return any(mark in token.trail for mark in ".!?")


def _homographs(tokens: list[Token], index: int, voice: str) -> list[re.Match[str]]:
    token = tokens[index]
    if token.phonemes or ("-" in token.spoken and sounds.entry(token.spoken, voice)):
        return []
    if token.lower == "used" and [following.lower for following in tokens[index + 1 : index + 2]] != ["to"]:
        return []
    return [word for word in _WORD.finditer(token.spoken) if variants(word[0].lower(), voice != "en-us")]


def _choose_in(tokens: list[Token], found: list[list[re.Match[str]]], voice: str) -> Iterator[Token]:
    from sonant.speech.text.languages.english.homographs.model import PIECE, trained, window

    pieces: list[str] = []
    places = []
    for token, words in zip(tokens, found, strict=True):
        pieces += PIECE.findall(token.lead.replace("“", '"').strip("*_`"))
        # The model learned from text as it is written, with its digits and capitals.
        is_respelled = bool(words) and token.lower != token.spoken.lower()
        parts = list(
            PIECE.finditer(token.spoken if is_respelled else token.text or token.spoken or sounds.STAND_IN)
        )
        places.append({part.start(): len(pieces) + n for n, part in enumerate(parts)})
        pieces += [part[0] for part in parts] + PIECE.findall(token.trail.replace("”", '"').strip("*_`"))
    for token, words, place in zip(tokens, found, places, strict=True):
        chosen = {
            word.start(): trained()
            .choose(variants(word[0].lower(), voice != "en-us"), *window(pieces, place[word.start()]))
            .phonemes
            for word in words
        }
        phonemes = chosen and sounds.by_parts(token.spoken, chosen, voice)
        yield token._replace(phonemes=phonemes, source="homograph") if phonemes else token
