"""What the rules need to know of a language, beyond what CLDR says of it."""

import importlib
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

Gender = Literal["masculine", "feminine"]

_MODULES = {"es": "spanish", "fr": "french", "it": "italian", "pt": "portuguese", "hi": "hindi"}


@dataclass(frozen=True, slots=True)
class Wording:
    """Forms of a word are parted by commas, the singular first. A key with a stop counts only with it."""

    locale: str
    signs: dict[str, str]  # by their English names, with _ for a space
    decimal_mark: str
    max_decimals_as_number: int  # more are said digit by digit

    function_words: frozenset[str]
    feminine_articles: frozenset[str]
    masculine_articles: frozenset[str]
    feminine: str  # a pattern for whole nouns
    masculine: str  # the same, for those that only look feminine
    plural: str  # how a plural ends
    labels: frozenset[str]  # after these a number names, and counts nothing
    codes: frozenset[str]  # after these it is said digit by digit

    titles: dict[str, str]  # their stop never ends a sentence
    before_numbers: dict[str, str]
    abbreviations: dict[str, str]

    scales: dict[str, str]  # thousand and up, by each way to write them
    of: str  # between a million and what it counts
    units: dict[str, str]  # its own symbols, as the usual ones
    currencies: dict[str, str]  # where the everyday name is not the first word of CLDR's
    cents: dict[str, str]  # by currency, and under * for the rest
    price: str  # with {whole}, {count} and {cents}

    rank_endings: dict[str, str]  # to the end of the name of CLDR's rule set
    parts: dict[str, str]  # by denominator. Under *, a template with {cardinal} for those past ten.
    half: str  # before a masculine noun, then a feminine one
    century: str
    max_century_rank: int  # a later one is a plain number
    max_ruler_rank: int

    date: str  # with {day}, {month} and {year}, and | before what goes with the year
    first_day: str
    whole_hour: str  # with {hour}, and {hours} for the unit
    clock: str  # and {minute}
    hour_words: frozenset[str]  # which may follow a time
    years: str = ""  # where 1984 is said in hundreds: a pattern for the words around a year
    measures: dict[str, str] = field(default_factory=dict)  # by symbol, those that CLDR lacks
    genderless: frozenset[str] = frozenset()  # adjectives that come before their noun, and hide its gender
    mixed: dict[str, str] = field(default_factory=dict)  # mixed numbers with names of their own
    repairs: dict[str, str] = field(default_factory=dict)  # patterns, where CLDR's spelling is not speech

    def sign(self, name: str) -> str:
        return self.signs.get(name.replace(" ", "_"), name)


@cache
def wording(tag: str) -> Wording:
    module = importlib.import_module(f"{__package__}.wordings.{_MODULES[tag[:2]]}")
    found: Wording = module.WORDINGS[tag]
    return found
