"""Numbers in words."""

import re
import unicodedata

from sonant.speech.text.characters import FRACTIONS
from sonant.speech.text.wordlists import table, word_list

DECIMAL = r"(?:(?:\d{1,3}(?:,\d{2,3})*,\d{3}(?!\d)|\d+)(?:\.\d+)?|\.\d+)"
NUMBER = rf"(?:\d*[{FRACTIONS}]|\d{{1,2}}/\d{{1,2}}|{DECIMAL})"
SIGNED = rf"[-–+±]?{NUMBER}"

_SMALL = word_list("""zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen""")
_TENS = dict(enumerate(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], 2))
_LARGE = word_list("thousand million billion trillion quadrillion quintillion")
_SCALES = {100: "hundred"} | {1000**power: name for power, name in enumerate(_LARGE, 1)}
_MAX_DIGITS = 21
_ORDINALS = table("one=first; two=second; three=third; five=fifth; eight=eighth; nine=ninth; twelve=twelfth")
_SIGNS = {"-": "minus", "–": "minus", "+": "plus", "±": "plus or minus"}
_BELOW_100 = "|".join([*_SMALL[1:], *_TENS.values(), *_ORDINALS.values(), "twent|thirt|fort|fift"])
_BRITISH_AND = (
    rf"(?<=hundred )(?={_BELOW_100})|(?:(?<=thousand )|(?<=illion ))(?={_BELOW_100})"
    r"(?!(?:\w+ ){1,2}(?:hundred|thousand|\w+illion))"
)


def cardinal(n: int) -> str:
    if n < 20:
        return _SMALL[n]
    if n < 100:
        head, rest = _TENS[n // 10], n % 10
    else:
        size = max(size for size in _SCALES if n >= size)
        head, rest = f"{cardinal(n // size)} {_SCALES[size]}", n % size
    return f"{head} {cardinal(rest)}" if rest else head


def ordinal(n: int) -> str:
    *head, last = cardinal(n).split()
    return " ".join([*head, _ORDINALS.get(last) or re.sub("y$", "ie", last) + "th"])


def digits(text: str) -> str:
    return " ".join(_SMALL[int(digit)] for digit in text if digit.isdecimal())


def pair(n: int) -> str:
    """The second half of a year or a time: oh five, thirty."""
    return f"oh {cardinal(n)}" if n < 10 else cardinal(n)


def year(n: int) -> str:
    if n < 1000 or n % 1000 < 10:
        return cardinal(n)
    return f"{cardinal(n // 100)} {pair(n % 100) if n % 100 else 'hundred'}"


def in_pairs(written: str) -> str:
    """Say a flight's or a room's number: 214 is two fourteen, and 1549 fifteen forty nine."""
    n = int(written)
    if n < 100 or n % 1000 == 0 or (n < 1000 and n % 100 == 0):
        return cardinal(n)
    return year(n) if n >= 1000 else f"{cardinal(n // 100)} {pair(n % 100)}"


def plural(words: str) -> str:
    return re.sub("y$", "ie", words) + ("es" if words.endswith("x") else "s")


def fraction(top: int, bottom: int) -> str:
    if not 0 < top < bottom or (
        bottom > 16 and bottom not in (32, 64, 100, 1000) and (top, bottom) != (1, 20)
    ):
        return f"{cardinal(top)} over {cardinal(bottom)}"
    name = {2: "half", 4: "quarter"}.get(bottom) or ordinal(bottom).removeprefix("one ")
    return f"{cardinal(top)} {name}{'s' * (top > 1)}"


def and_fraction(words: str) -> str:
    """A fraction as it is said after a whole number."""
    return "and " + re.sub("^one", "an" if words.startswith("one e") else "a", words)


def number(text: str) -> str:
    """The words for any text that matches SIGNED."""
    if text[0] in _SIGNS:
        return f"{_SIGNS[text[0]]} {number(text[1:])}"
    if text[-1] in FRACTIONS:
        part = number(unicodedata.normalize("NFKC", text[-1]).replace("⁄", "/"))
        return f"{number(text[:-1])} {and_fraction(part)}" if text[:-1] else part
    if "/" in text:
        return fraction(*map(int, text.split("/")))
    whole, point, decimals = text.replace(",", "").partition(".")
    head = digits(whole) if whole[:1] in ("", "0") or len(whole) > _MAX_DIGITS else cardinal(int(whole))
    return f"{head} point {digits(decimals)}".strip() if point else head


def is_singular(text: str) -> bool:
    """Whether a unit after this number is singular: 1 cup, ½ cup."""
    return bool(re.fullmatch(rf"[-–+±~]?(?:1|[{FRACTIONS}]|\d/\d+)", text))


def with_british_and(words: str) -> str:
    return re.sub(_BRITISH_AND, "and ", words)


def spell(letters: str) -> str:
    """Write the letters as separate capitals, each of which is then said by its name."""
    return " ".join(filter(str.isalpha, letters.upper()))
