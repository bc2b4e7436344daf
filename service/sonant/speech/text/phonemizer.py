"""Text to sentences of phonemes."""

import copy
import re
import unicodedata
from collections.abc import Iterator, Mapping

from sonant.errors import InvalidInput
from sonant.speech.text import english, espeak_languages
from sonant.speech.text.alphabet import has_sound, restressed
from sonant.speech.text.characters import plain, script
from sonant.speech.text.languages import LANGUAGES, Language, find_language
from sonant.speech.text.lexicon import Lexicon
from sonant.speech.text.markup import check_marks
from sonant.speech.text.passages import Passage, passages
from sonant.speech.text.pronunciation import pronounce
from sonant.speech.text.sentence import Pause, Sentence, Word
from sonant.speech.text.tokens import Token

_LONG_SENTENCE_CHARACTERS = 600  # past this a sentence ends at any punctuation, and past twice this anywhere
_MAX_GREEK_LETTERS = 2  # π and Δx are symbols, and any language names them; more make a Greek word
_NOTHING_SAID = Pause(0.25)
_LETTER_NAME = re.compile(r"\b(?:eigh|eye)\b")


class Phonemizer:
    """Safe to use from many threads. `lexicon` maps words to /phonemes/ or to another spelling."""

    def __init__(self, lexicon: Mapping[str, str] | None = None) -> None:
        self._lexicon = Lexicon(lexicon or {})

    def with_lexicon(self, extra: Mapping[str, str]) -> "Phonemizer":
        """Another, in which `extra` comes before this one's lexicon. It costs only what `extra` holds."""
        other = copy.copy(self)
        other._lexicon = self._lexicon.extended(extra)
        return other

    def sentences(self, text: str, language: str = "en-us") -> Iterator[Sentence | Pause]:
        """The text's sentences and pauses, made as they are asked for. With no words, it is a brief pause."""
        items = self._sentences(text, find_language(language))
        yield next(items, _NOTHING_SAID)
        yield from items

    def _sentences(self, text: str, tongue: Language) -> Iterator[Sentence | Pause]:
        for passage in self._passages(text, tongue):
            if isinstance(passage, Pause):
                yield passage
                continue
            if tongue.espeak_voice.startswith("en"):
                english.read(passage.tokens, tongue.espeak_voice)
            else:
                espeak_languages.read(passage.tokens, tongue.tag)
            groups = list(_sentence_tokens(passage.tokens))
            for tokens in groups:
                if words := tuple(_words(text, tokens, tongue.espeak_voice)):
                    yield Sentence(words, passage.ends_paragraph and tokens is groups[-1])

    def check(self, text: str, language: str = "en-us") -> None:
        """Raise now whatever `sentences` would raise part way through, and if the text is blank."""
        tongue = find_language(language)
        if not text or text.isspace():
            raise InvalidInput("The text has nothing to say. Give at least one word or number.")
        check_marks(text)
        letters = "".join(map(plain, set(text)))
        if tongue.words or "&#" in text or _foreign_letters(letters, tongue):
            for _ in self._passages(text, tongue):
                pass

    def _passages(self, text: str, language: Language) -> Iterator[Passage | Pause]:
        for passage in passages(text, language):
            if isinstance(passage, Passage):
                passage = Passage(self._lexicon.apply(passage.tokens), passage.ends_paragraph)
                for token in passage.tokens:
                    _check_script(token, language)
            yield passage


def _foreign_letters(text: str, language: Language) -> list[str]:
    if text.isascii():
        return []
    return [c for c in text if c.isalpha() and script(c) not in language.scripts]


def _check_script(token: Token, language: Language) -> None:
    letters = [] if token.phonemes else _foreign_letters(token.spoken or token.text, language)
    if len(letters) <= _MAX_GREEK_LETTERS:
        letters = [
            letter for letter in letters if not "Α" <= letter <= "ω" or unicodedata.decomposition(letter)
        ]
    if not letters:
        return
    name = script(letters[0])
    tags = [other.tag for other in LANGUAGES.values() if all(script(c) in other.scripts for c in letters)]
    cure = f"Choose a voice or language for it ({', '.join(tags)})" if tags else "Write it in Latin letters"
    raise InvalidInput(
        f"{language.name} cannot say {token.text[:40]!r}, at character {token.start}: it is in "
        f"{'Chinese or Japanese' if name == 'CJK' else name.title()} script. "
        f"{cure}, or give its sounds as [word](/phonemes/)."
    )


def _sentence_tokens(tokens: list[Token]) -> Iterator[list[Token]]:
    """A full stop that is still there ends a sentence: an abbreviation's has been taken away."""
    start = 0
    for end, token in enumerate(tokens, 1):
        marks = token.closing
        runs_on = end < len(tokens) and tokens[end].text[:1].islower() and marks[-1:] in ("”", ")", "…")
        ends = not set(marks).isdisjoint(".!?…") and marks[-1] not in ",;:" and not runs_on
        is_long = token.end - tokens[start].start >= _LONG_SENTENCE_CHARACTERS * (1 if marks else 2)
        if ends or is_long or end == len(tokens):
            yield tokens[start:end]
            start = end


def _words(text: str, tokens: list[Token], voice: str) -> Iterator[Word]:
    said = []
    for token, phonemes in zip(tokens, pronounce(tokens, voice), strict=True):
        if has_sound(phonemes):
            said.append((token, phonemes))
        elif said:  # a symbol with no name, or a Japanese particle that only holds the breath
            said[-1] = said[-1][0], said[-1][1] + phonemes
            said[-1][0].trail += token.trail
    for token, phonemes in said:
        phonemes = restressed(phonemes.rstrip(","), token.stress)
        written = text[token.start : token.end]
        yield Word(
            written,
            token.start,
            token.opening + phonemes + token.closing,
            token.opening + _plain_words(token, written) + token.closing,
        )


def _plain_words(token: Token, written: str) -> str:
    """Letters are shown as letters, and a word whose sounds were given as it was written."""
    if token.phonemes and token.spoken in ("", "this"):
        return " ".join(written.split())
    return _LETTER_NAME.sub(
        lambda name: name[0] if name[0] in token.lower else "A" if name[0] == "eigh" else "I",
        " ".join(token.spoken.split()).rstrip(","),
    )
