"""Sums of money."""

import re

from sonant.speech.text.english.context import describes_noun, table
from sonant.speech.text.english.numerals import DECIMAL, cardinal, number, spell
from sonant.speech.text.english.rules import Match, rule
from sonant.speech.text.english.units import per
from sonant.speech.text.tokens import Place

# One, several, then the same for a hundredth.
_DOLLAR = "dollar,dollars,cent,cents"
_NAMES = table(
    f"""$={_DOLLAR}; €=euro,euros,cent,cents; £=pound,pounds,penny,pence; ¥=yen,yen
    ₹=rupee,rupees,paisa,paise; ₩=won,won; ₽=ruble,rubles; ₿=bitcoin,bitcoin; ₺=lira,lira
    ₪=shekel,shekels; ₱=peso,pesos; ₦=naira,naira; ₫=dong,dong; ₴=hryvnia,hryvnias; ฿=baht,baht
    ¢=cent,cents; R$=real,reais; CHF=Swiss franc,Swiss francs; CNY=yuan,yuan; RMB=yuan,yuan
    MXN=Mexican peso,Mexican pesos; SEK=Swedish krona,Swedish kronor"""
)
for _code, _sign in table("EUR=€; GBP=£; JPY=¥; INR=₹; Rs=₹; Rs.=₹; KRW=₩; BTC=₿; BRL=R$").items():
    _NAMES[_code] = _NAMES[_sign]
for _codes, _country in table(
    """USD US$=U S; CAD C$ CA$=Canadian; AUD A$ AU$=Australian; NZD NZ$=New Zealand; HKD HK$=Hong Kong
    SGD S$=Singapore"""
).items():
    _NAMES |= dict.fromkeys(_codes.split(), _DOLLAR.replace("dollar", f"{_country} dollar"))

_CURRENCY = "|".join(map(re.escape, sorted(_NAMES, key=len, reverse=True)))
_SCALES = table(
    """k=thousand; m=million; mm=million; mn=million; mil=million; b=billion; bn=billion; t=trillion
    tn=trillion"""
)
_SCALES |= {word: word for word in ("hundred", "thousand", "million", "billion", "trillion", "lakh", "crore")}
_SCALE = f"(?i:{'|'.join(_SCALES)})"
_AMOUNT = rf"(?:\d{{1,3}}(?:\.\d{{3}})*,\d\d|{DECIMAL})"
_SUM = rf"""(?P<sign>[-–+])?(?P<before>{_CURRENCY})?(?P<minus>-)?
    (?:(?P<low>{_AMOUNT})(?P<low_scale>{_SCALE})?[-–](?:{_CURRENCY})?)?
    (?P<amount>{_AMOUNT})(?:-?(?P<scale>{_SCALE}))?(?P<after>{_CURRENCY})?(?P<plus>\+)?(?:/(?P<per>[A-Za-z]+))?"""


@rule(_SUM)
def money(found: Match, at: Place) -> str | None:
    """The currency is said last, so it may become part of a later word: $2.5 million."""
    scaled = at.after.lower() in _SCALES and len(at.after) > 1 and not found["scale"]
    last = at.moved(scaled)
    currency = found["before"] or found["after"]
    if not currency and at.before in _NAMES and at[-1].spoken:
        currency, at[-1].spoken = at.before, ""
        at[0].start, at[0].lead = at[-1].start, at[-1].lead
    names = _NAMES[currency].split(",") if currency else []
    code, _, divisor = last.after.partition("/")
    if code in _NAMES and not (last[2].text[:1].isdigit() and last.moved(1).after):
        names, last = _NAMES[code].split(","), last.moved(1)
    elif not names:
        return None
    elif last.after.lower() in names[:2]:  # $5 dollars
        last = last.moved(1)

    words = ["minus"] if found["minus"] or found["sign"] in ("-", "–") else ["plus"] if found["sign"] else []
    if found["low"]:
        words += [number(_pointed(found["low"])), _SCALES.get((found["low_scale"] or "").lower(), ""), "to"]
    amount, scale = _pointed(found["amount"]), _SCALES.get((found["scale"] or "").lower(), "")
    whole, _, decimals = amount.partition(".")
    is_one = whole == "1" and not (decimals.strip("0") or scale or scaled)
    name = names[0] if is_one or describes_noun(at, last) else names[1]
    if scale or scaled or len(decimals) > 2 or (decimals.strip("0") and (len(names) < 4 or found["low"])):
        words += [number(amount), scale]
    elif cents := int(decimals.ljust(2, "0")):
        words += [number(whole), names[whole != "1"], "and"] if whole.strip("0") else []
        words.append(cardinal(cents))
        name = names[2 + (cents != 1)]
    else:
        words.append(number(whole or "0"))
    ending = f"{name} {'plus' if found['plus'] else ''} {per(found['per'] or divisor * (code in _NAMES))}"
    if scaled:
        at[1].spoken = _SCALES[at[1].lower]
    if last.index == at.index:
        return " ".join([*words, ending])
    last[0].spoken += f" {ending}"
    return " ".join(words)


@rule(_CURRENCY)
def currency_alone(found: Match, at: Place) -> str:
    if found[0].startswith("Rs") and at[1].text[:1].isdigit():
        at[0].trail = ""
    return spell(found[0]) if found[0].isalpha() else _NAMES[found[0]].split(",")[found[0] != "$"]


@rule(r"(\d\d?)p")
def pence(found: Match, _: Place) -> str:
    return f"{number(found[1])} {'penny' if found[1] == '1' else 'pence'}"


def _pointed(amount: str) -> str:
    """1.234,50 as 1234.50."""
    return amount.replace(".", "").replace(",", ".") if amount[-3:-2] == "," else amount
