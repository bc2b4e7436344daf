"""Each source's notation in Kokoro's symbols, and American readings made British."""

import re

from sonant.speech.text.pronouncing.alphabet import VOWELS, rewriter

_V = f"[{VOWELS}ᵊ]"
_BEFORE_VOWEL = f"(?=[ˈˌ]?{_V})"

from_misaki = rewriter(("ɾ", "T"), ("ʔ", "t"), ("ɹɹ", "ɹ"))
from_cmu = rewriter(
    ("t\u0361ʃ", "ʧ"),
    ("d\u0361ʒ", "ʤ"),
    ("eɪ", "A"),
    ("aɪ", "I"),
    ("oʊ", "O"),
    ("aʊ", "W"),
    ("ɔɪ", "Y"),
    (" ", ""),
    ("(?<=[ˈˌ])ɚɹ?", "ɜɹ"),
    ("ɚɹ?", "əɹ"),
    (f"(?<=[{VOWELS}ɹ])t(?=[əiɪ](?!n))", "T"),
    ("(?<=[pbtTdkɡfvszʃʧʤmn])əl(?=[zd]?$)", "ᵊl"),
    ("ˈ(?=.*ˈ)", "ˌ"),
)
_british = rewriter(
    ("T", "t"),
    ("ᵻ", "ɪ"),
    ("O", "Q"),
    ("æ", "a"),
    (f"ɛɹ(?!{_BEFORE_VOWEL})", "ɛː"),
    (f"[ɪi]ɹ(?!{_BEFORE_VOWEL})", "ɪə"),
    (f"ʊɹ(?!{_BEFORE_VOWEL})", "ʊə"),
    ("([ɑɔɜu])", r"\1ː"),
    ("(?<=[ˈˌ])i", "iː"),
    (f"ɹ(?!{_BEFORE_VOWEL})", ""),
)


def to_british(american: str, word: str) -> str:
    """The spelling tells the vowel of "lot" from those of "palm" and "thought"."""
    spelling = word.lower()
    if re.search("o|wa", spelling):
        american = re.sub("ɑ(?!ɹ|$)", "ɒ", american)
    if "o" in spelling and not re.search("a[ulw]|o[au]", spelling):
        american = re.sub("ɔ(?!ɹ)", "ɒ", american)
    return _british(american)
