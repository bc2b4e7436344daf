"""Street addresses and roads: house numbers, compass points, floors, states and ZIP codes."""

import re

from sonant.speech.text.languages.english.context import abbreviated, is_name
from sonant.speech.text.languages.english.numerals import digits, in_pairs, spell
from sonant.speech.text.normalizing.rules import Expansion, Match, Place, Said, rule
from sonant.speech.text.wordlists import table, word_set

STREETS = table(
    """Dr=Drive; St=Street; Ave Av=Avenue; Rd=Road; Ln=Lane; Ct=Court; Pl=Place; Sq=Square; Ter Terr=Terrace
    Cir=Circle; Blvd=Boulevard; Hwy=Highway; Pkwy=Parkway; Expy=Expressway; Fwy=Freeway; Tpke=Turnpike
    Trl=Trail; Cres=Crescent; Plz=Plaza; Gdns=Gardens; Hts=Heights"""
)
COMPASS = table(
    """N=North; S=South; E=East; W=West; NE=Northeast; NW=Northwest; SE=Southeast; SW=Southwest
    NNE=north northeast; ENE=east northeast; ESE=east southeast; SSE=south southeast; SSW=south southwest
    WSW=west southwest; WNW=west northwest; NNW=north northwest"""
)
_BOUND = table("NB=northbound; SB=southbound; EB=eastbound; WB=westbound")
POSTAL_STATES = table(
    """AL=Alabama; AK=Alaska; AZ=Arizona; AR=Arkansas; CA=California; CO=Colorado; CT=Connecticut
    DE=Delaware; FL=Florida; GA=Georgia; HI=Hawaii; ID=Idaho; IL=Illinois; IN=Indiana; IA=Iowa
    KS=Kansas; KY=Kentucky; LA=Louisiana; ME=Maine; MD=Maryland; MA=Massachusetts; MI=Michigan
    MN=Minnesota; MS=Mississippi; MO=Missouri; MT=Montana; NE=Nebraska; NV=Nevada; NH=New Hampshire
    NJ=New Jersey; NM=New Mexico; NY=New York; NC=North Carolina; ND=North Dakota; OH=Ohio
    OK=Oklahoma; OR=Oregon; PA=Pennsylvania; RI=Rhode Island; SC=South Carolina; SD=South Dakota
    TN=Tennessee; TX=Texas; UT=Utah; VT=Vermont; VA=Virginia; WA=Washington; WV=West Virginia
    WI=Wisconsin; WY=Wyoming"""
)
_PROVINCES = table(
    """ON=Ontario; QC=Quebec; BC=British Columbia; AB=Alberta; MB=Manitoba; SK=Saskatchewan; NS=Nova Scotia
    NB=New Brunswick"""
)
_STATE_WORDS = {*POSTAL_STATES, "DC", "D.C", *(name.split()[-1] for name in POSTAL_STATES.values())}
_ALSO_WORDS = word_set("OK HI OH ME IN OR ID MD MA MS PA LA")
_STREET_WORDS = {*STREETS, *STREETS.values(), "Way", "Broadway", "Row", "Loop", "Pike", "Close", "Alley"}
_REGIONS = word_set(
    "Dakota Carolina Virginia Va Korea Africa America Asia Europe Ireland Sudan Pacific Atlantic"
)
_ORDINAL = r"(?i:\d+(?:st|nd|rd|th))"
_ZIP = r"\d{5}(?:-\d{4})?"


def _is_street_word(word: str) -> bool:
    return word.title() in _STREET_WORDS and (not word.islower() or word in ("st", "ave", "rd", "blvd"))


def _leads_to_street(at: Place) -> bool:
    """Whether a street's name follows, as in "N. Main St" and "5th Ave"."""
    for step in range(1, 6):
        word = at[step].text
        if (step > 1 or word == "Broadway") and _is_street_word(word):
            return True
        if at[step].trail not in ("", ".") or not (word[:1].isupper() or re.fullmatch(_ORDINAL, word)):
            break
    return False


@rule(r"([1-9]\d{2,4})([A-Z]?)")
def house(found: Match, at: Place) -> Said:
    if at[0].trail or not _leads_to_street(at):
        return None
    words = f"{in_pairs(found[1]) if len(found[1]) < 5 else digits(found[1])} {spell(found[2])}"
    return Expansion(words, pause_after=at[1].text[0].isdigit())  # 350 5th Avenue is not on 55th


@rule(_ZIP)
def zip_code(found: Match, at: Place) -> str | None:
    is_placed = at[-1].text in _STATE_WORDS and at[-1].trail in ("", ",", ".")
    is_addressed = at[-1].text.isupper() or "," in at[-2].trail + at[-3].trail or not at.after
    return ", ".join(map(digits, found[0].split("-"))) if is_placed and is_addressed else None


@rule(r"[NS]\.?[EW]|[NSEW]B?|[NSEW][NS][EW]")
def compass(found: Match, at: Place) -> Said:
    point, before = found[0].replace(".", ""), at.before
    is_road = re.fullmatch(r"(?:I|US|SR|[A-Z]{2})-\d{1,3}|[AM]\d{1,3}", before) or (
        before.isdecimal()
        and at[-2].lower in ("route", "rte", "rt", "highway", "hwy", "interstate", "us", "exit")
    )
    if point in _BOUND:
        return _BOUND[point] if is_road or re.match(r"I-\d", at.after) else None
    may_be_initial = len(point) == 1 and before.istitle() and at[-2].text and not _is_street_word(before)
    is_leading = (
        at[0].trail in ("", ".")
        and not may_be_initial
        and (_leads_to_street(at) or re.fullmatch(_ORDINAL, at[1].text))
    )
    is_trailing = _is_street_word(at[-1].text) and at[-1].trail in ("", ".") and at[-2].text[:1].isalnum()
    is_trailing = is_trailing and not (
        at[-1].text in ("Dr", "St") and len(point) == 1 and at[1].text.istitle()
    )
    near = at.near(-4, 3).lower()
    is_bearing = (
        re.search(r"\b(?:winds?|gusts?|breeze)\b|\b(?:miles?|mi|km) [nsew]+\b|°", near) and "° c" not in near
    )
    is_heading = before.lower() in ("head", "heading", "go", "drive", "moving", "facing", "turn")
    is_leading = is_leading or (at[1].text in _REGIONS and at[0].trail in ("", ".") and not may_be_initial)
    is_house = before.isdecimal() and (at[-2].lower in ("at", "") or at[-2].trail == ",")
    is_leading = is_leading or (
        is_house and not at[0].trail and at[1].text.istitle() and is_name(at.moved(1))
    )
    is_region = at.after.istitle() and (
        before == "on" or (len(point) == 2 and before in ("in", "of", "from", "to"))
    )
    if (
        not (is_road or is_leading or is_trailing or is_bearing or is_heading or is_region)
        or point not in COMPASS
    ):
        return None
    said = abbreviated(COMPASS[point], at, never_ends=bool(is_leading), ends_before_names=True)
    return said._replace(gap="." if is_trailing and not is_leading else "")


@rule(r"(?i:fl|flr)")
def floor(_: Match, at: Place) -> Said:
    if not (re.fullmatch(_ORDINAL, at.before) or (at[0].text == "Fl" and re.fullmatch(r"\d\d?", at[1].text))):
        return None
    return abbreviated("floor", at, ends_before_names=True)


@rule(r"[A-Z]{2}")
def state(found: Match, at: Place) -> str | None:
    follows_town = at[-1].trail == "," and at[-1].text[:1].isupper()
    if follows_town and re.fullmatch(r"[A-Z]\d[A-Z]", at[1].text):  # a Canadian postal code
        return _PROVINCES.get(found[0])
    has_zip = re.fullmatch(_ZIP, at[1].text) and at[-1].text[:1].isupper()
    is_place = any(at[-step].lower in ("in", "from", "to", "near", "of") for step in (2, 3))
    is_addressed = any(_is_street_word(at[-step].text) for step in (2, 3))
    is_sure = is_addressed or (is_place and found[0] not in _ALSO_WORDS)
    return POSTAL_STATES.get(found[0]) if has_zip or (follows_town and is_sure) else None
