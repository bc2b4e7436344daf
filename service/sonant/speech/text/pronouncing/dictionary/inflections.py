"""Regular endings: the stems that a spelling may have, and the sound that each ending adds."""

import re
from collections.abc import Iterator

from sonant.speech.text.pronouncing.alphabet import VOWELS, possessive_ending

# An ending, a pattern for the whole word, and how its stem is spelled. The likelier stem comes first.
_SPELLINGS = [
    (ending, re.compile(pattern), stem)
    for ending, pattern, stem in (
        ("s", "(.{2,})ies", r"\1y"),
        ("s", "(.+(?:ss|x|[cs]h))es", r"\1"),
        ("s", "(.{2,}[^s'])s", r"\1"),
        ("s", "(.+[szo])es", r"\1"),
        ("ed", "(.{2,})ied", r"\1y"),
        ("ed", "(.{2,}e)d", r"\1"),
        ("ed", "(.{2,}[^e])ed", r"\1"),
        ("ed", r"(.{2,}([^aeiou]))\2ed", r"\1"),
        ("ing", "(.*[^aeiou][aeiou][^aeiouwxy])ing", r"\1e"),
        ("ing", "(.{3,})ing", r"\1"),
        ("ing", "(.{2,}[^e])ing", r"\1e"),
        ("ing", r"(.{2,}([^aeiou]))\2ing", r"\1"),
    )
]


def stems(word: str) -> Iterator[tuple[str, str]]:
    """Each stem that the word could be made from, with its ending."""
    for ending, pattern, stem in _SPELLINGS:
        if word.endswith(ending) and (found := pattern.fullmatch(word)):
            yield found.expand(stem), ending


def inflected(phonemes: str, stem: str, ending: str, british: bool) -> str:
    """The stem's phonemes with an ending: s, ed, ing, or what follows an apostrophe."""
    last, weak = phonemes[-1], "ɪ" if british else "ᵻ"
    if ending == "s":
        return phonemes + possessive_ending(phonemes).replace("ᵻ", weak)
    if ending in ("ll", "ve", "re", "d"):
        sound = {"ll": "l", "ve": "v", "re": "" if british else "ɹ", "d": "d"}[ending]
        return phonemes + ("" if last in f"{VOWELS}ː" and ending != "re" else "ə") + sound
    if ending == "ed" and last not in "td":
        return phonemes + ("t" if last in "pkfθsʃʧ" else "d")
    if not british:
        phonemes = re.sub(f"(?<=[{VOWELS}ɹ])t$", "T", phonemes)
    elif ending == "ing" and stem.endswith(("r", "re")) and last in "əː":
        phonemes += "ɹ"
    return phonemes + ("ɪŋ" if ending == "ing" else f"{weak}d")
