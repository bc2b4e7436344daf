"""What the shared rules need to know of a language, beyond what CLDR says of it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, wraps
from typing import TYPE_CHECKING, Literal, cast

from sonant.speech.text.languages.base import Language
from sonant.speech.text.normalizing.rules import Match, Place, Rule, Said

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

Gender = Literal["masculine", "feminine"]
MAX_ORDINAL = 9999  # CLDR's rule sets go wrong past this
NEVER = "(?!)"  # a pattern that matches nothing


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Grammar(Language):
    """Forms of a word are parted by commas, the singular first. A key with a stop counts only with it."""

    locale: str  # CLDR's
    symbols: dict[str, str]  # by their English names, with _ for a space
    decimal_mark: str = ","
    group_marks: str = ".,'"
    max_decimals_as_number: int = 3  # more are said digit by digit
    singular_below_two: bool = False  # 1,5 litre
    repairs: dict[str, str] = field(default_factory=dict)  # patterns, where CLDR's spelling is not speech
    elisions: dict[str, str] = field(default_factory=dict)  # the same, where two words run together

    function_words: frozenset[str]
    feminine_articles: frozenset[str] = frozenset()
    masculine_articles: frozenset[str] = frozenset()
    ambiguous_articles: frozenset[str] = frozenset()  # they tell a gender only when a noun follows
    feminine: str  # a pattern for whole nouns
    masculine: str = ""  # the same, for those that only look feminine
    genderless: frozenset[str] = frozenset()  # adjectives that come before their noun, and hide its gender
    plural: str = ""  # how a plural ends
    labels: frozenset[str]  # after these a number names, and counts nothing
    codes: frozenset[str]  # after these it is said digit by digit
    phones_in_pairs: bool = False
    marks_scores_with_to: bool = True  # 3-1 is said as a range is

    titles: dict[str, str]  # their stop never ends a sentence
    before_numbers: dict[str, str]
    abbreviations: dict[str, str]

    scales: dict[str, str]  # thousand and up, by each way to write them
    of: str = ""  # between a million and what it counts
    units: dict[str, str]  # its own symbols, as the usual ones
    measures: dict[str, str] = field(default_factory=dict)  # by symbol, the units that CLDR lacks
    currencies: dict[str, str] = field(default_factory=dict)  # where CLDR's first word is not the usual name
    cents: dict[str, str]  # by currency, and under * for the rest
    rate_words: frozenset[str] = frozenset()  # as "per" does, they lead a unit
    price: str  # with {whole}, {count} and {cents}

    # Patterns for the words near a number.
    not_units: str = NEVER  # from the number's end to the next word's, where a unit's symbol is a word
    whole_nouns: str = NEVER  # these come only whole, so 2,500 of them is no decimal
    money_words: str = NEVER  # after a sum, they name its currency again
    angle_words: str = NEVER  # before a temperature or an angle
    compass_words: str = NEVER
    rating_words: str = NEVER  # before 8/10
    score_words: str = NEVER  # before the score 2 x 1

    ordinal_endings: dict[str, str]  # to the end of the name of CLDR's rule set
    loose_endings: str = "[ºª°]"  # a pattern for those that may stand apart from their number
    max_ordinal_with_degree_sign: int = MAX_ORDINAL  # before a noun
    roman_ordinals: str = "[A-Z]{2,}[ºª°]"  # a pattern for a Roman numeral with such an ending
    labels_take_ordinals: bool = False  # capitolo terzo
    century: str = NEVER  # a pattern for how its name starts
    max_century_ordinal: int = 0  # a later one is a plain number
    max_ruler_ordinal: int = 0
    kings: frozenset[str] = frozenset()  # after these names, even a lone I or V is a numeral
    queens: frozenset[str] = frozenset()
    denominators: dict[str, str]  # under *, a template with {cardinal} for `templated_denominators`
    templated_denominators: range = range(11, 100)
    half: str  # before a masculine noun, then a feminine one
    mixed: dict[str, str] = field(default_factory=dict)  # mixed numbers with names of their own

    date_joint: str = ""  # between day, month and year
    first_day: str
    short_dates: str = NEVER  # a pattern for short months and weekdays, so that no stream waits for CLDR
    date_articles: frozenset[str] = frozenset()  # after these, 25/12 is a date, though 1/3 is not
    time_cues: frozenset[str] = frozenset()  # words that are followed by a time of day
    whole_hour: str  # with {hour}, and {hours} for the unit
    clock: str  # and {minute}
    match_minute: str = ""  # a minute of a match, with {cardinal} or {ordinal}
    minute_gender: Gender | None = None

    def word_for(self, name: str) -> str:
        """A name that is not listed, such as "plus equals", is translated word by word if it can be."""
        words = [self.symbols.get(word, "") for word in name.split()]
        return self.symbols.get(name.replace(" ", "_")) or (" ".join(words) if all(words) else name)

    def cardinal(self, n: int, gender: Gender | None = None) -> str:
        """Spell a number. With no gender, it has the form that is used in counting."""
        return self._spelled(n, f"cardinal-{gender}", "numbering")

    def ordinal(self, n: int, form: str = "masculine") -> str:
        return self._spelled(n, f"ordinal-{form}", f"ordinal-{form.partition('-')[0]}")

    def year(self, n: int) -> str:
        return self.cardinal(n)

    def is_postcode(self, written: str, at: Place) -> bool:
        """In most languages, a postcode is five digits before a town."""
        return len(written) == 5 and at[-1].trail in (",", "–") and at.after.istitle()

    def _spelled(self, n: int, *rule_sets: str) -> str:
        """Spell a number by the first of these CLDR rule sets that the language has."""
        engine = _engine(self.locale[:2])
        name = next(name for rules in rule_sets if (name := f"spellout-{rules}") in engine.rulesets)
        return rewritten(engine.format_number(n, ruleset_names=[name]).text, self.repairs)


@cache
def _engine(language: str) -> "RbnfEngine":
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(language)


def rewritten(text: str, replacements: dict[str, str]) -> str:
    for pattern, replacement in replacements.items():
        text = re.sub(pattern, replacement, text)
    return text


def rule(pattern: str) -> Callable[[Callable[[Match, Place, Grammar], Said]], Rule]:
    """Make a rule of a function that also takes the language."""
    return lambda say: Rule(pattern, wraps(say)(lambda found, at: say(found, at, cast(Grammar, at.language))))


def is_quoted(at: Place, mark: str) -> bool:
    """Whether `mark` opened a quotation shortly before, so that the same mark here may close it."""
    return any(mark in at[-step].lead for step in range(12))


def own_stop(at: Place, *, may_end: bool = True) -> str:
    """An abbreviation's full stop, unless it ends the sentence too."""
    is_inside = at[1].end and not (may_end and at[1].text[:1].isupper())
    return "." if not at[0].trail.startswith("..") and (is_inside or at[0].trail[1:2] in tuple(",;:")) else ""
