"""Words that have lost their first letters, as in verse and dialect. Their apostrophe opens no quotation."""

import re

from sonant.speech.text.normalizing.rules import Expansion, Match, Place, Said, rule
from sonant.speech.text.pronouncing import dictionary
from sonant.speech.text.wordlists import word_set

_CLIPPED = word_set("tis twas twere twill twould em n til bout cause neath gainst tween twixt mongst")
_WITHOUT_H = word_set("ave e er ere ow em im ead ad alf ome aving")  # "ave" is in the dictionary too
_MAX_QUOTED_TOKENS = 30


@rule(r"[A-Za-z][a-z]*(?:'[a-z]+)?")
def elision(found: Match, at: Place) -> Said:
    word, lower = found[0], found[0].lower()
    if lower == "th" and at[0].trail == "'":
        return Expansion("the", trail="'")
    if not at[0].lead.endswith("'"):
        return None
    if lower in _CLIPPED:
        return Expansion(word, lead="'", trail="'")
    stem = re.sub("(?:n't|'.*)$", "", lower)
    if not dictionary.knows(f"h{stem}"):
        return None
    is_quoted = word != lower or any("'" in at[step].trail for step in range(_MAX_QUOTED_TOKENS))
    is_sure = stem in _WITHOUT_H or not dictionary.knows(stem)
    return Expansion(f"'{word}", lead="'") if is_sure or not is_quoted else None
