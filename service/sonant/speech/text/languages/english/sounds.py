"""English words to phonemes: by the dictionary, else by espeak's rules, with weak forms in running speech."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

from sonant.speech.text.languages.english.context import FUNCTION_WORDS
from sonant.speech.text.pronouncing import dictionary, espeak
from sonant.speech.text.pronouncing.alphabet import VOWELS, restressed
from sonant.speech.text.pronouncing.dictionary import USUAL, Entry
from sonant.speech.text.wordlists import word_set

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
# Before a word that no dictionary has, these are parted from one that it has: intra-peritoneal.
_LEARNED_PREFIX = (
    "(intra|inter|extra|hyper|hypo|micro|macro|multi|neuro|immuno|radio|electro|pseudo|anti|semi|post|non|sub"
    "|pre)([a-z]{6,})"
)
# A compound that starts with one of these is stressed on its end, as "well-known" is and "door-bell" is not.
_MODIFIERS = word_set(
    """well ill self half non all ex anti semi multi post mid long short high low full new old first second
    third one two three four five six ten good bad red white black blue dark light far ever never much"""
)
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
    if entry(word, voice) or word.lower() in _PREFIXES or _elided(word, voice):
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
    return "".join(reversed(said)) if " " in spoken else _with_one_stress("".join(reversed(said)), spoken)


def _with_one_stress(phonemes: str, compound: str) -> str:
    first, *_, last = compound.split("-") * 2
    if "-" not in compound or "ˈ" not in phonemes:
        return phonemes
    if first.lower() in _MODIFIERS or last[:1].isupper() or last.endswith(("ly", "al")):
        head, mark, rest = phonemes.rpartition("ˈ")
    else:
        head, mark, rest = phonemes.partition("ˈ")
    return head.replace("ˈ", "ˌ") + mark + rest.replace("ˈ", "ˌ")


def _elided(word: str, voice: str) -> str | None:
    """The sounds of a word with an apostrophe for a letter: 'ungry, fill'd, heav'n. Not those of "he'd"."""
    if word.startswith("'") and word[1:]:
        return _running(f"h{word[1:].lower()}", "", voice).replace("h", "", 1)
    stem, _, ending = word.lower().rpartition("'")
    if ending not in ("d", "n") or len(stem) < 2 or (stem in FUNCTION_WORDS and stem != "us"):
        return None
    full = re.sub("(?<=[^aeiou])y$", "i", stem).removesuffix("e") + f"e{ending}"
    if not (found := entry(full, voice)):
        return espeak.phonemes(full, voice) if word.islower() and stem[-1] not in "aeiou" else None
    if word[0].isupper() and not dictionary.knows(full):  # Tom'd
        return None
    if longer := re.fullmatch(f"(.*[^{VOWELS}tdTˈˌ])[ᵻɪə]d", found[USUAL] * (stem[-1] != "y")):  # bless'd
        return dictionary.inflected(longer[1], stem, "ed", british=voice != "en-us")
    return found[USUAL]


def _running(word: str, following: str, voice: str, *, opens: bool = False) -> str:
    if following and word != "A" and word != "i" and word.lower() in _WEAK:
        return _WEAK[word.lower()][following.lstrip("ˈˌ")[:1] in VOWELS]
    if len(word) == 1 and word.isascii():
        word = word.upper()  # a letter
    if "'" in word and "-" not in word and (elided := _elided(word, voice)):
        return elided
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
    if (parts := re.fullmatch(_LEARNED_PREFIX, word.lower())) and dictionary.knows(parts[2], voice):
        prefix = _PREFIXES.get(parts[1]) or restressed(_running(parts[1], "", voice), -1)
        return prefix + _running(parts[2], "", voice)
    return espeak.phonemes(word, voice)


def _with_clitic(phonemes: str, clitic: re.Match[str] | None, voice: str) -> str:
    if not (clitic and phonemes):
        return phonemes
    return dictionary.inflected(phonemes, clitic[1], clitic[2].lower(), british=voice != "en-us")
