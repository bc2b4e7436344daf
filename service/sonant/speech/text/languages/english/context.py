"""What the rules for English ask about a word's neighbours."""

import re

from sonant.speech.text.normalizing.rules import Expansion, Place
from sonant.speech.text.wordlists import word_set

DETERMINERS = word_set(
    "a an the this that these those my your his her its our their each every another some any no"
)
PREPOSITIONS = word_set(
    """of in on at by for from with without to into onto over under about after before between through during
    per as than near until since across around above below against off out up down via within along behind"""
)
PRONOUNS = word_set("i you he she it we they me him us them there here who what which")
AUXILIARIES = word_set(
    "is are was were be been am has have had do does did will would shall should can could may might must"
)
FUNCTION_WORDS = (
    DETERMINERS
    | PREPOSITIONS
    | PRONOUNS
    | AUXILIARIES
    | word_set(
        """and or but so if when where while why how because although then now not yet also however please yes
        ago away apart later earlier today tomorrow yesterday tonight daily more less all both most many
        next last only just too again back instead"""
    )
)
_NOT_PLURALS = word_set(
    """onwards afterwards towards always sometimes perhaps includes contains remains arrives departs expires
    says seems becomes appears begins belongs requires leaves lands goes gets comes"""
)


def is_british(at: Place) -> bool:
    return at.language.tag == "en-gb"


def starts_sentence(word: str) -> bool:
    """Whether a capital here is more likely to open a sentence than to be a name's."""
    return word[:1].isupper() and word.lower().partition("'")[0] in FUNCTION_WORDS


def is_content_word(word: str) -> bool:
    return word.isalpha() and word.lower() not in FUNCTION_WORDS


def is_plural_noun(word: str) -> bool:
    return (
        is_content_word(word)
        and word not in _NOT_PLURALS
        and bool(re.fullmatch(r"[a-z]+[^su]s|[a-z]*(?:people|children)|men|women|feet", word))
    )


def is_name(at: Place) -> bool:
    return at[0].text[:1].isupper() and at[0].lower not in FUNCTION_WORDS


def is_about_scores(at: Place) -> bool:
    near = at.near(-4, 3).lower()
    return bool(re.search(r"\b(?:scor|rat(?:e|ing)|stars?\b|gave|give it)", near))


def has_stop(at: Place) -> bool:
    return at[0].trail.startswith(".") and not at[0].trail.startswith("...")


def abbreviated(
    words: str, at: Place, *, ends_before_names: bool = False, never_ends: bool = False
) -> Expansion:
    """An abbreviation's words. They consume its full stop, unless that ends the sentence too."""
    following = at[1].text
    if not has_stop(at) or not (following or at[1].phonemes or at[0].trail[1:2] in tuple(",;:?!")):
        return Expansion(words)
    ends = starts_sentence(following) or (
        ends_before_names and following.istitle() and following[0].isalpha()
    )
    return Expansion(words, trail="." if never_ends or not ends or set(at[0].trail) & set(",;:?!") else "")
