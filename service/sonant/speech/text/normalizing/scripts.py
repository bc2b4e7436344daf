"""Words in a script that the voice cannot read: a few are romanised, and a whole text is refused."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import groupby, pairwise

from sonant.errors import InvalidInput
from sonant.speech.text.characters import script
from sonant.speech.text.languages import LANGUAGES, Language, find_language
from sonant.speech.text.symbols import symbol_name
from sonant.speech.text.tokenizing.tokens import Token

_MAX_GREEK_LETTERS = 2  # π and Δx are symbols; more make a Greek word
_LETTERS_PER_WORD = {"CJK": 3, "HIRAGANA": 4, "KATAKANA": 6, "THAI": 6}  # where words have no spaces


def count_foreign_letters(text: str, language: Language) -> int:
    letters = Counter(re.findall(r"[^\W\d\0-\u024f]", text) if not text.isascii() else ())
    return sum(count for letter, count in letters.items() if script(letter) not in language.scripts)


class ScriptTally:
    """Counts a text's words, a passage at a time, to find whether the language can read most of them."""

    def __init__(self) -> None:
        self._foreign_lead = 0  # foreign words, less the others
        self._first: Token | None = None
        self._scripts = Counter[str]()

    def add(self, tokens: Iterable[Token], language: Language) -> None:
        for token in tokens:
            if letters := _foreign_letters(token, language):
                self._foreign_lead += _count_words(letters)
                self._first = self._first or token
                self._scripts.update(map(script, letters))
            elif token.phonemes or any(map(str.isalpha, token.text)):
                self._foreign_lead -= 1

    def check(self, language: Language) -> None:
        """Raise if most of the words are in a script that the language cannot read."""
        first, scripts = self._first, self._scripts
        if not first or self._foreign_lead <= 0:
            return
        name = scripts.most_common(1)[0][0]
        usual = {found for found, count in scripts.items() if count * 10 > scripts.total()}
        able = [other for other in map(find_language, LANGUAGES) if usual <= set(other.scripts)]
        cure = " or ".join(f"{other.voice} ({other.tag})" for other in able)
        name = "Chinese or Japanese" if name in ("CJK", "HIRAGANA", "KATAKANA") else name.title()
        raise InvalidInput(
            f"{language.name} cannot read this text: from {first.text[:40]!r}, at character {first.start}, "
            f"most of it is in {name} script. "
            + (
                f"Choose a voice such as {cure}."
                if cure
                else "No voice reads that: write it in Latin letters."
            )
        )


def romanise(token: Token, written: str, language: Language) -> Token:
    """The token in Latin letters. `written` still has the vowel signs that its text lost."""
    if not _foreign_letters(token, language):
        return token
    is_as_written = len(written) < 4 * len(token.text) and token.text[:1] in written  # as an alias is not
    source = token.spoken or (written if is_as_written else token.text)
    if {"CJK", "HIRAGANA"} <= set(map(script, source)) or {"CJK", "KATAKANA"} <= set(map(script, source)):
        from sonant.speech.text.languages.japanese import in_kana

        source = in_kana(source)
    stretches = groupby(source, lambda c: _is_foreign(c, language))
    words = " ".join(_latin("".join(part)) if foreign else "".join(part) for foreign, part in stretches)
    words = " ".join(re.findall(r"[^\s*_`~\[\]()]+", words)).replace(" '", "'")
    if token.spoken or not re.search(r"\d", words):
        return token._replace(spoken=words or " ", rule=token.rule or "scripts.romanise")
    return token._replace(text=words.replace(" ", "-"))


def _count_words(letters: list[str]) -> int:
    """How many words one token's letters make: one, unless their script has no spaces."""
    counts = Counter(map(script, letters))
    return max(1, math.ceil(sum(counts[name] / size for name, size in _LETTERS_PER_WORD.items())))


def _is_foreign(character: str, language: Language) -> bool:
    return unicodedata.category(character)[0] in "LM" and script(character) not in language.scripts


def _foreign_letters(token: Token, language: Language) -> list[str]:
    text = token.spoken or token.text
    if token.phonemes or token.sign or text.isascii():
        return []
    letters = [c for c in text if c.isalpha() and script(c) not in language.scripts]
    is_symbol = len(letters) <= _MAX_GREEK_LETTERS and all(
        "Α" <= c <= "ω" and symbol_name(c) and not unicodedata.decomposition(c) for c in letters
    )
    return [] if is_symbol else letters


def _latin(word: str) -> str:
    """anyascii goes letter by letter, so the vowels that a script leaves unwritten are put in here."""
    from anyascii import anyascii

    parts = []
    for letter, following in pairwise(f"{word} "):
        sound = re.sub("[^a-z]", "", anyascii(letter).lower())
        then = anyascii(following).lower()
        is_bare = letter.isalpha() and following.isalpha() and sound[-1:] not in "aeiou"
        is_indic, is_abjad = "\u0900" <= letter <= "\u0dff", "\u0590" <= letter <= "\u06ff"
        is_open = is_bare and (is_indic or (is_abjad and then[:1] not in "aeiou"))
        parts.append(sound + ("a" if is_open else " " if script(letter) == "CJK" else ""))
    return "".join(parts).strip()
