"""English words to phonemes: by the dictionary, else by espeak's rules, with weak forms in running speech."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

from sonant.speech.text.pronouncing import dictionary, espeak
from sonant.speech.text.pronouncing.alphabet import VOWELS, restressed
from sonant.speech.text.pronouncing.dictionary import USUAL, Entry

STAND_IN = "this"  # for a word that has only phonemes, so that its neighbours are said as usual
_MAX_LETTERS = 48
_AT_END = "None"  # the dictionary's key for the form that ends a clause
# Before a consonant and before a vowel, as Kokoro was trained on them.
_WEAK = {
    "a": ("ɐ", "ɐ"),
    "am": ("ɐm", "ɐm"),
    "an": ("ɐn", "ɐn"),
    "i": ("ˌI", "ˌI"),
    "the": ("ðə", "ði"),
    "to": ("tə", "tʊ"),
}
# Before a hyphen these are no words: "re" is not the note, nor "de" French.
_PREFIXES = {"re": "ɹˌi", "de": "dˌi", "pre": "pɹˌi", "un": "ˌʌn", "bi": "bˌI", "mis": "mˌɪs", "dis": "dˌɪs"}
_CLITIC = re.compile(r"(.+)'(s|d|ll|re|ve)", re.IGNORECASE)


def in_clause(words: Sequence[str], given: Sequence[str | None], voice: str) -> list[str]:
    """Each word's phonemes, where they are not `given`. A weak form depends on the sound that follows it."""
    said: list[str] = []
    following = ""
    for index in reversed(range(len(words))):
        phonemes = given[index] or _running(words[index], following, voice, opens=index == 0)
        said.append(phonemes)
        following = phonemes or following
    return said[::-1]


def alone(word: str, voice: str) -> str:
    return restressed(_running(word, "", voice), 2)


def entry(word: str, voice: str) -> Entry | None:
    """The dictionary's entry for a word, which may have accents."""
    if len(word) > _MAX_LETTERS or not word.isprintable():
        return None
    british = voice != "en-us"
    if word.isascii():
        return dictionary.look_up(word, british)
    if found := dictionary.look_up(word.lower(), british):
        return found
    bare = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    found = dictionary.look_up(bare, british)
    # café is cafe, but rosé is not rose.
    is_other = found and re.search("és?$", word) and not re.search("[Ai]ː?z?$", found[USUAL])
    return None if is_other else found


@lru_cache(maxsize=16384)
def is_listed(word: str, voice: str) -> bool:
    """Whether the dictionary has the word or its parts, so that espeak need not guess."""
    if entry(word, voice) or word.lower() in _PREFIXES:
        return True
    if "-" in word:
        return all(is_listed(part, voice) for part in word.split("-") if part)
    return bool((clitic := _CLITIC.fullmatch(word)) and is_listed(clitic[1], voice))


def by_parts(spoken: str, chosen: Mapping[int, str], voice: str) -> str:
    """Words said part by part. `chosen` has the phonemes of some parts, by where they start."""
    said: list[str] = []
    following = ""
    for part in reversed(list(re.finditer(r"([^\s,-]+)([\s,-]*)", spoken))):
        word, joint = part.groups()
        if part.start() in chosen:
            phonemes = _with_clitic(chosen[part.start()], _CLITIC.fullmatch(word), voice)
        elif following and joint == "-" and word.lower() in _PREFIXES:
            phonemes = _PREFIXES[word.lower()]
        else:
            phonemes = _running(word, following, voice)
        said.append(phonemes + joint.replace("-", ""))
        following = phonemes or following
    return "".join(reversed(said))


def _running(word: str, following: str, voice: str, *, opens: bool = False) -> str:
    if following and word != "A" and word != "i" and word.lower() in _WEAK:
        return _WEAK[word.lower()][following.lstrip("ˈˌ")[:1] in VOWELS]
    if len(word) == 1 and word.isascii():
        word = word.upper()  # a letter
    if found := entry(word, voice):
        phonemes = found[USUAL] if following else found.get(_AT_END, found[USUAL])
        if word == "Will" and not opens:
            return restressed(phonemes, 2)
        # Kokoro was trained with some stress on every word that has a capital.
        return restressed(phonemes, 1) if word[0].isupper() and "ˌ" not in phonemes else phonemes
    if "-" in word:
        return by_parts(word, {}, voice)
    if clitic := _CLITIC.fullmatch(word):
        return _with_clitic(_running(clitic[1], "", voice), clitic, voice)
    return espeak.phonemes(word, voice)


def _with_clitic(phonemes: str, clitic: re.Match[str] | None, voice: str) -> str:
    if not (clitic and phonemes):
        return phonemes
    return dictionary.inflected(phonemes, clitic[1], clitic[2].lower(), british=voice != "en-us")
