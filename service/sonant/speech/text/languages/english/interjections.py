"""Noises that are written with letters, and words that are drawn out: "pfft", "sooo"."""

import re
from functools import lru_cache

from sonant.speech.text.pronouncing import dictionary
from sonant.speech.text.wordlists import table, word_set

# By a pattern for their spellings. Spelling rules would name the letters of most.
_NOISES = table(
    """sh+=ʃː; hm+=hˈʌm; mm+=ˈʌm; ps+t=pˈst; pf+t+=pfˈʌt; psh+=pʃː; h(?:m|rm|um)ph+=hˈʌmf; m+-?hm+=əmhˈʌm
    brr+=bˈɜɹ; grr+=ɡɹˈɜɹ; zzz+=zː; a+w+=ˈɔ; e+ww+=ˈiu; uh+=ˈʌ; u+m+=ˈʌm; tsk=tˈɪsk; tsk-tsk=tˈɪsktˈɪsk
    hm+-m+=hˈʌməm; a+hh+|aa+h+=ˈɑ; oo+h+=ˈu; ohh+=ˈO; a+r+g+h+=ˈɑɹɡ; u+g+h+=ˈʌɡ; oww*=ˈW; errr+=ˈɜɹ
    nuh-uh=nˈʌˌʌ; hehe=hˌɛhˈɛ"""
)
_NOISE = "|".join(f"({pattern})" for pattern in _NOISES)
_DOUBLED = word_set("good cool too soon see well all yell off oops free need feel look")


@lru_cache(maxsize=4096)
def noise(word: str, *, british: bool) -> str | None:
    """The phonemes of a noise such as "hmm", or None for any other word."""
    found = None if word.isupper() and len(word) < 3 else re.fullmatch(_NOISE, word.lower())
    if not found or not found.lastindex:
        return None
    sounds = list(_NOISES.values())[found.lastindex - 1]
    if not british:
        return sounds
    return re.sub("([ɑɔɜu])ɹ?", r"\1ː", sounds).replace("O", "Q")


@lru_cache(maxsize=4096)
def undrawn(word: str) -> str:
    """Shorten a word that is drawn out: "sooo" becomes "so", and "goood" becomes "good"."""
    if not re.search(r"([a-z])\1\1", word) or not re.search("[aeiouy]", word):
        return word
    double = re.sub(r"([a-z])\1{2,}", r"\1\1", word)
    is_word = double.lower() in _DOUBLED or (len(double) > 4 and dictionary.knows(double))
    return double if is_word else re.sub(r"([a-z])\1{2,}", r"\1", word)
