"""Abbreviations, and whether their full stop ends the sentence."""

import re

from sonant.speech.text.english.capitals import is_shouted
from sonant.speech.text.english.context import (
    AUXILIARIES,
    has_stop,
    is_name,
    starts_sentence,
    table,
    take_stop,
)
from sonant.speech.text.english.numerals import spell
from sonant.speech.text.english.rules import Match, rule
from sonant.speech.text.tokens import Place

# These lead on to more, so their stop never ends a sentence.
_LEADING = table(
    """mr=Mister; mrs=Missus; messrs=Messers; mme=Madame; mlle=Mademoiselle; vs=versus; e.g=for example
    eg=for example; i.e=that is; ie=that is; cf=compare; viz=namely; approx=approximately
    a.k.a=also known as; w/o=without; w/=with; c/o=care of; b/c=because; attn=attention
    incl=including; excl=excluding"""
)
_ANYWHERE = table(
    """etc=et cetera; jr=Junior; inc=Incorporated; ltd=Limited; corp=Corporation; bros=Brothers
    dept=department; govt=government; misc=miscellaneous; blvd=Boulevard; hwy=Highway; pkwy=Parkway
    bldg=building; assn=association; appt=appointment; avg=average; qty=quantity; mgr=manager
    asst=assistant; intl=international; esq=Esquire; ph.d=P H D; phd=P H D; n/a=N eigh; acct=account
    pls=please; thx=thanks; and/or=and or; mgmt=management; wwi=World War One; wwii=World War Two
    i/o=eye O; a/b=eigh B; a/c=eigh C; yoy=year over year"""
)
_TITLES = table(
    """Dr=Doctor; St=Saint; Ms=Miz; Prof=Professor; Mt=Mount; Ft=Fort; Capt=Captain; Sgt=Sergeant
    Lt=Lieutenant; Cpl=Corporal; Pvt=Private; Cmdr=Commander; Gov=Governor; Rev=Reverend; Fr=Father
    Supt=Superintendent; Drs=Doctors; Gen.=General; Col.=Colonel; Maj.=Major; Adm.=Admiral
    Sen.=Senator; Rep.=Representative; Pres.=President; Hon.=Honorable; Det.=Detective
    Insp.=Inspector; Univ.=University; Amb.=Ambassador; Sec.=Secretary"""
)
_AFTER_NAMES = table(
    """Dr=Drive; St=Street; Ave=Avenue; Rd=Road; Ln=Lane; Ct=Court; Pl=Place; Sq=Square; Ter=Terrace
    Cir=Circle; Sr=Senior; Co=Company; Univ=University; Calif=California; Fla=Florida"""
)
_BEFORE_NUMBERS = table(
    """no.=number; nos.=numbers; p.=page; pp=pages; pg=page; fig.=figure; figs.=figures; vol=volume
    vols=volumes; ch=chapter; chap.=chapter; sec.=section; art.=article; para=paragraph; eq=equation
    ext=extension; apt=apartment; ste=suite; rm.=room; tel=telephone; est.=established; c.=circa
    ca.=circa; ver=version; rte=route; op.=opus; ref.=reference; ep=episode; pt.=part; b.=born
    d.=died; max.=maximum; min.=minimum"""
)
_WITH_STOP = table(
    "esp=especially; ed=edition; orig=originally; temp=temperature; max=max; min=min; est=estimated"
)
_COMPASS = table("N=North; S=South; E=East; W=West; NE=Northeast; NW=Northwest; SE=Southeast; SW=Southwest")
_STATES = table(
    """AL=Alabama; AK=Alaska; AZ=Arizona; AR=Arkansas; CA=California; CO=Colorado; CT=Connecticut
    DE=Delaware; FL=Florida; GA=Georgia; HI=Hawaii; ID=Idaho; IL=Illinois; IN=Indiana; IA=Iowa
    KS=Kansas; KY=Kentucky; LA=Louisiana; ME=Maine; MD=Maryland; MA=Massachusetts; MI=Michigan
    MN=Minnesota; MS=Mississippi; MO=Missouri; MT=Montana; NE=Nebraska; NV=Nevada; NH=New Hampshire
    NJ=New Jersey; NM=New Mexico; NY=New York; NC=North Carolina; ND=North Dakota; OH=Ohio
    OK=Oklahoma; OR=Oregon; PA=Pennsylvania; RI=Rhode Island; SC=South Carolina; SD=South Dakota
    TN=Tennessee; TX=Texas; UT=Utah; VT=Vermont; VA=Virginia; WA=Washington; WV=West Virginia
    WI=Wisconsin; WY=Wyoming"""
)


def _lookup(entries: dict[str, str], key: str, at: Place) -> str | None:
    """A key with a stop is also a word, and counts only when it has the stop."""
    return entries.get(key) or (entries.get(f"{key}.") if has_stop(at) else None)


@rule(r"([A-Za-z][A-Za-z./]{0,7}?)(\.?'s)?")
def abbreviation(found: Match, at: Place) -> str | None:
    written, ending = found[1], "'s" if found[2] else ""
    if written in ("EG", "IE", "CF") or (written in ("VS", "MR") and not has_stop(at) and not is_shouted(at)):
        return None
    title = written.title() if written.isupper() and has_stop(at) else written
    words = _LEADING.get(written.lower()) or _before_number(written, at) or _before_name(title, at)
    if words:
        take_stop(at, never_ends=True)
    elif words := _ANYWHERE.get(written.lower()) or _after_name(title, at) or _with_stop(written, at):
        take_stop(at, ends_before_names=title not in ("Jr", "Sr", "Dept"))
    return words and words + ending


def _before_number(written: str, at: Place) -> str | None:
    if not re.match(r"[\d+]|[IVX]{2,}$", at[1].text) or at[0].trail not in ("", ".", ".:", ":"):
        return None
    is_initial = len(written) == 1 and written.isupper()
    # She ate a fig. 3 were left.
    is_word = written in ("no", "fig", "art", "chap") and at[2].lower in AUXILIARIES | {"of", "people"}
    is_answer = written == "no" and at.before in ("said", "says", "say")
    return None if is_initial or is_word or is_answer else _lookup(_BEFORE_NUMBERS, written.lower(), at)


def _before_name(title: str, at: Place) -> str | None:
    """Dr. and St. between two names belong to the street if a number or a preposition leads up to it."""
    following = at[1].text
    if not (following[:1].isupper() or at[1].phonemes) or at[0].trail not in ("", "."):
        return None
    if title == "v":
        return "versus" if at.before[:1].isupper() else None
    if title in ("Dr", "St") and _follows_name(at):
        has_number = any(at[-step].text[:1].isdigit() and at[-step - 1].lower == "at" for step in (2, 3))
        is_street = has_number or (title == "St" and at[-2].lower in ("on", "down", "along", "onto"))
        if is_street or starts_sentence(following) or following in _COMPASS or following == "Apt":
            return None
    return _lookup(_TITLES, title, at)


def _after_name(title: str, at: Place) -> str | None:
    follows_comma = at[-1].trail == "," and title in ("Sr", "Calif", "Fla")
    if title in _AFTER_NAMES and (_follows_name(at) or follows_comma or at.before == "&"):
        return _AFTER_NAMES[title]
    return _TITLES[title] if title in ("Dr", "Prof", "Ms") else None


def _with_stop(written: str, at: Place) -> str | None:
    if (written == "al" and at.before == "et") or written.lower() in ("ibid", "cit"):
        return written
    return _WITH_STOP.get(written) if has_stop(at) and at[1].text[:1].islower() else None


def _follows_name(at: Place) -> bool:
    is_named = bool(at.before) and is_name(at.moved(-1)) and not at.before.endswith("day")
    return is_named or bool(re.fullmatch(r"\d+(?:st|nd|rd|th)", at.before))


@rule(r"[A-Z]{1,2}")
def postal(found: Match, at: Place) -> str | None:
    """Compass points and states, in a street address."""
    is_house = at.before.isdecimal() and any(
        at[step].text in _AFTER_NAMES or at[step].text in ("Street", "Avenue", "Road", "Blvd")
        for step in (2, 3)
    )
    if found[0] in _COMPASS and (is_house or at.before in _AFTER_NAMES):
        take_stop(at, never_ends=is_house)
        return _COMPASS[found[0]]
    follows_town = at[-1].trail == "," and at[-1].text.istitle()
    has_zip = re.fullmatch(r"\d{5}(?:-\d{4})?", at.after)
    is_word = found[0] in ("OK", "HI", "OH", "ME", "IN", "OR", "ID", "MD", "MA", "MS", "PA", "LA")
    is_place = any(at[-step].text in ("in", "from", "to", "near", "of") for step in (2, 3))
    return _STATES.get(found[0]) if follows_town and (has_zip or (is_place and not is_word)) else None


@rule(r"((?:[A-Za-z]\.)+[A-Za-z])(\.?'s)?|[A-Z]")
def initials(found: Match, at: Place) -> str | None:
    if found[1]:
        take_stop(at)
        return spell(found[1]) + ("'s" if found[2] else "")
    is_label = at.before.lower() in (
        "plan",
        "vitamin",
        "option",
        "grade",
        "point",
        "type",
        "an",
        "a",
    )
    is_pronoun = found[0] == "I" and not (at.before and is_name(at.moved(-1)))
    if not has_stop(at) or is_pronoun:
        return None
    if not is_label:
        take_stop(at, never_ends=len(at[1].text) == 1 and at[1].trail == ".")
    return spell(found[0])
