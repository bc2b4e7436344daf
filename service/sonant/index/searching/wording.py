"""A query's text as FTS5 expressions. Only its terms go in, each in quotes, so no text is ever syntax."""

import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

from sonant.files.folders import is_named_as_recording
from sonant.index.stored.terms import LONGEST_TERM, as_spoken, fold, terms, whole_term

_QUOTED = re.compile(r'["“”„«»]([^"“”„«»]*)["“”„«»]')
_FILLERS = frozenset(
    terms("a an the of in on at to and with by from for is s some someone sound sounds effect")
)
_MOST_WORDS = 32
_ENDING = re.compile(r"(?<=\w{3})(?:ings?|ers?|ed|es|(?<!s)s|y|ies)$")
_DOUBLES = re.compile("[^aeiou]+[aeiou][^aeiouwxy]")  # as in "chopping"
_STEM_LETTERS = 5  # as in "explode" and "explosion"
# Sample libraries use these for one another, and no rule of spelling connects them.
_SYNONYMS = [
    terms(group)
    for group in (
        "kick bassdrum kickdrum bd",
        "snare snaredrum sn sd",
        "hihat hat hh highhat",
        "whoosh woosh swoosh swish",
        "footstep step",
        "explosion blast",
        "impact hit",
        "beep bleep blip",
    )
]


class Word(NamedTuple):
    """The ways in which a name may hold a word of the query, from the surest to the least sure."""

    as_typed: str
    whole: str
    inside: str
    shortened: str


class Wording:
    def __init__(self, text: str) -> None:
        self.text = text
        self.phrases = [words for quoted in _QUOTED.findall(text) if (words := terms(quoted))]
        """Those in quotes, which a hit must have."""
        self._bare = text.rpartition(".")[0] if is_named_as_recording(text) else text
        self.terms = terms(self._bare)
        self.content = ([term for term in self.terms if term not in _FILLERS] or self.terms)[:_MOST_WORDS]

    @property
    def description(self) -> str:
        """The text for the model, which would otherwise read much into case and punctuation."""
        return " ".join(re.sub(r'["“”„«»_]', " ", fold(self._bare)).split()).rstrip(".") or self.text

    def whole_names(self) -> list[str]:
        """Expressions for the files that are called just this, from the loosest match to the closest."""
        text = quoted[1] if (quoted := _QUOTED.fullmatch(self.text)) else self.text
        *folders, name = text.split("/")
        spellings = [f"{fold(name)}/", name, *(f"{folder}/{name}" for folder in folders[-1:])]
        return [f'whole : "{whole_term(each)}"' for each in spellings]

    def words(self) -> list[Word]:
        pairs = list(itertools.pairwise(self.content))
        return [_word(word, [pair for pair in pairs if word in pair]) for word in dict.fromkeys(self.content)]

    def in_one_sentence(self) -> str:
        """All the words, in any order and form."""
        return " AND ".join(_any(_forms(word)) for word in as_spoken(self.content))


def phrase(words: Iterable[str]) -> str:
    return f'"{" ".join(words)}"'


def _any(whole: Iterable[str], beginnings: Iterable[str] = ()) -> str:
    options = [*(f'"{each}"' for each in sorted(whole)), *(f'"{each}"*' for each in sorted(beginnings))]
    return f"({' OR '.join(options)})" if options else '""'


def stems(word: str) -> set[str]:
    """What a word may be without its ending: "chopping" gives chop, and "sizzling" gives sizzle."""
    stem = _ENDING.sub("", word)
    if word == stem + "ies":
        return {word, stem + "y"}
    if stem == word or word == stem + "s":
        return {word, stem}
    return {word, stem, stem[:-1] if stem[-1] == stem[-2] else stem + "e"}


def _forms(word: str) -> set[str]:
    """The English inflections that a word may have. Each costs a look-up, so few impossible ones are made."""
    forms = stems(word)
    for stem in stems(word) if word.isalpha() and len(word) > 2 else ():
        root = stem + stem[-1] if _DOUBLES.fullmatch(stem) else stem.removesuffix("e")
        plural = stem[:-1] + "ies" if re.search("[^aeiou]y$", stem) else stem + "es" * (stem[-1] in "shxz")
        forms |= {stem + "s", plural, root + "ed", root + "ing", root + "er"}
    return forms


def _word(word: str, pairs: list[tuple[str, str]]) -> Word:
    """`pairs` are the word with its neighbours, which a name may have glued to it, as in `bassdrum`."""
    if word.isdigit() or len(word) > LONGEST_TERM:
        return Word(_any([word]), _any([word]), '""', '""')
    glued = {stem for pair in pairs for stem in stems("".join(pair))}
    own = stems(word) | glued
    own |= {other for group in _SYNONYMS if own.intersection(group) for other in group}
    splits = {f"{each[:cut]} {each[cut:]}" for each in own - glued for cut in range(2, len(each) - 2)}
    beginnings = {each for each in own if len(each) > 2 or not each.isascii()}
    consonants = re.sub(r"(?<=.)[aeiou]|(?<=(.))\1", "", word)
    shortened = {word[:length] for length in range(3, len(word) - 1)}  # "cym"
    shortened |= {consonants[:length] for length in range(3, len(consonants) + 1)}  # "snr"
    shortened |= {first[0] + second[0] for first, second in pairs}  # "bd"
    return Word(
        _any([word]),
        _any({*_forms(word), *own, *splits}),
        _any(own - beginnings if len(word) > 2 else (), beginnings),
        _any(shortened, [word[:_STEM_LETTERS]] if len(word) > _STEM_LETTERS else ()),
    )
