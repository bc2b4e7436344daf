"""Capitals: shouting is said as words, initialisms as letters."""

from sonant.speech.text.english.context import FUNCTION_WORDS, word_set
from sonant.speech.text.english.numerals import spell
from sonant.speech.text.english.rules import Match, rule
from sonant.speech.text.tokens import Place

# espeak spells what it cannot pronounce, and knows the commonest of the rest. It takes these for words.
_INITIALISMS = word_set(
    """NYC IOU ETA FAQ UX AWS EPA UAE ICU ISP AKA VIP ROI IPO COO SEO EV CE IDE CLI EOF ESA EEG APR ESG AARP ACLU
    IRA POV UAV UCSD USC UCL UV OT OP EP EQ EOD OCR OTP ORM AGI APK ASL ATV AV AR EMT EMS ESL ETF ETL CIO CMO CPA
    CPI GPA HOA IV IVF IRL MIA NDA NGO NIH NSA OMG PTO PSA SLA SOS SUV TIA TSA UPC URI USDA UTI VA OC DOA DUI DEA
    EOL AMA AP API AQI AMC ABC ECB ECG EKG EMI ENT EOS IBS ICC IMF IOC IOT IQ ITV IUD OPM OSS UAT UDP UFC UHF"""
)
_ALSO_WORDS = word_set("US IT WHO AD ER UPS SAT LED")


def is_shouted(at: Place) -> bool:
    """Whether the word stands among others in capitals that are not all initialisms."""
    near = [at[step].text for step in (-2, -1, 1, 2)]
    beside = [word for word in near[1:3] if word.isupper()]
    words = [word for word in near if word.isupper() and len(word) > 1 and word not in _ALSO_WORDS]
    has_small = any(word != word.upper() for word in near)
    return bool(beside) and (
        not has_small or any(word.lower() in FUNCTION_WORDS or len(word) > 4 for word in words)
    )


@rule(r"([A-Z]{2,})('?s)?|[A-Z]+(?:'[A-Z]+)+")
def capitals(found: Match, at: Place) -> str:
    word, ending = found[1] or "", "'s" if found[2] else ""
    before = at.before.lower()
    if word in _INITIALISMS:
        return spell(word) + ending
    if word in _ALSO_WORDS:
        is_word = before != "the" and (
            is_shouted(at) or (word in ("WHO", "SAT", "UPS") and before not in ("by", "via"))
        )
        return found[0].lower() if is_word else spell(word) + ending
    return found[0].lower() if not word or is_shouted(at) else found[0]


@rule("[Aa]")
def letter_a(found: Match, at: Place) -> str:
    """The letter, where the article cannot stand."""
    following = at.after
    leads_nothing = not following and not at[0].trail.startswith(("…", "..", "—", "-")) and not at[1].phonemes
    if leads_nothing or following in ("is", "and", "or", "to", "was", "=", "+", "of", "in", "has", "with"):
        return spell("A")
    if found[0] == "a" or (is_shouted(at) and len(following) > 1):
        return "a"
    is_inside = bool(at.before) and not at[0].lead and not (at.before.istitle() and following.istitle())
    is_spelling = len(following) == 1 and following.isupper() and not at.moved(1).after.islower()
    return spell("A") if is_inside or is_spelling else "a"
