"""Capitals: shouting and emphasis are said as words, initialisms as letters."""

from sonant.speech.text.english.context import FUNCTION_WORDS, word_set
from sonant.speech.text.english.numerals import spell
from sonant.speech.text.english.rules import Match, rule
from sonant.speech.text.tokens import Place

# Up to three capitals are letters, unless they are one of these.
_SHORT_WORDS = (FUNCTION_WORDS - {"us", "it", "who"}) | word_set(
    """act add age aim air arm art ask bad bag ban bar bed bet big bit box boy bug bus buy cap car cat
    cry cup cut dad day die dog dry due eat egg end eye fan far fat few fit fix fly fun gap gas get
    gif go god got gun guy hey hi hit hot ice ill job joy key kid lan law lay leg let lie lot low mad
    man map max men met mix mom net new nor odd oh oil ok old one own pay pen pet pin pop pro put ram
    ran raw red rom run sad saw say sea see set sex shy sim sin sir sit six sky son sum sun tag tax
    tea ten tip top toy try two use van war way web wet win won wow yay zip zoo"""
)
# Letters even in a shouted line, or at a length that espeak takes for a word.
_INITIALISMS = word_set(
    """NYC IOU ETA FAQ UX AWS EPA UAE ICU AKA VIP ROI IPO SEO EV IDE CLI IRA AARP ACLU UCSD USDA ASPCA NAACP
    UEFI ISBN ISSN NCAA UNHCR IAEA ADSL UUID UN EU UK AI"""
)


def is_shouted(at: Place) -> bool:
    """Whether the word stands among others in capitals that are not all initialisms."""
    near = [at[step].text for step in (-2, -1, 1, 2)]
    if not (at[-1].text.isupper() or at[1].text.isupper()):
        return False
    words = [word.lower() for word in near if word.isupper() and word.isalpha() and len(word) > 1]
    is_worded = any(word in _SHORT_WORDS or len(word) > 4 for word in words)
    return is_worded or (all(word == word.upper() for word in near) and any(len(word) > 3 for word in words))


@rule(r"([A-Z]{2,})('?s)?|[A-Z]+(?:'[A-Z]+)+")
def capitals(found: Match, at: Place) -> str:
    if not found[1]:
        return found[0].lower()
    word, ending = found[1].lower(), "'s" if found[2] else ""
    if word in ("us", "it", "who"):
        is_question = word == "who" and (not at.before or at.before.islower())
        is_word = at.before.lower() != "the" and (is_question or is_shouted(at) or at.before.isupper())
    else:
        is_word = found[1] not in _INITIALISMS and (len(word) > 3 or word in _SHORT_WORDS or is_shouted(at))
    return word + ending if is_word else spell(word) + ending


@rule("[Aa]")
def letter_a(found: Match, at: Place) -> str:
    """The letter, where the article cannot stand."""
    following = at.after
    leads_nothing = not (following or at[1].phonemes or at[0].trail.startswith(("…", "..", "—", "–", "-")))
    if leads_nothing or following in ("is", "and", "or", "to", "was", "of", "in", "has", "with", *"=+<>"):
        return spell("A")
    if found[0] == "a" or (is_shouted(at) and len(following) > 1):
        return "a"
    is_inside = bool(at.before) and not at[0].lead and not (at.before.istitle() and following.istitle())
    is_spelling = len(following) == 1 and following.isupper() and not at.moved(1).after.islower()
    return spell("A") if is_inside or is_spelling else "a"
