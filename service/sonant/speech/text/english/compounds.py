"""Tokens that no rule reads whole: symbols, addresses, identifiers and words joined to numbers."""

import re
import unicodedata
from collections.abc import Callable

from sonant.speech.text.addresses import address_parts
from sonant.speech.text.characters import FRACTIONS, SUPERSCRIPTS
from sonant.speech.text.english.context import FUNCTION_WORDS, table, word_set
from sonant.speech.text.english.numerals import DECIMAL, digits, number, spell, year
from sonant.speech.text.english.quantities import power
from sonant.speech.text.english.rules import Match, rule
from sonant.speech.text.tokens import Place, Token

_SYMBOLS = table(
    """&=and; @=at; +=plus; %=percent; ‰=per mille; /=slash; \\=backslash; ×=times; ÷=divided by; ±=plus or minus
    <=less than; >=greater than; ≤=less than or equal to; ≥=greater than or equal to; ≠=is not equal to
    ≈=approximately; ~=about; ∞=infinity; √=the square root of; ∑=the sum of; ∫=the integral of; °=degrees; →=to
    ⇒=implies; ←=from; ↔=to and from; ©=copyright; ®=registered; ™=trademark; §=section; ¶=paragraph; №=number
    ^=to the power of; #=hash; ∈=in; ∆=delta; ⋅=times; ∗=times"""
) | {"=": "equals", "==": "equals", "<=": "less than or equal to", ">=": "greater than or equal to"}
_SYMBOLS |= {"!=": "is not equal to", "->": "to", "=>": "to", "+/-": "plus or minus", "&&": "and"}
_ADDRESS_MARKS = _SYMBOLS | {
    ".": "dot",
    "-": "dash",
    "_": "underscore",
    ":": "colon",
    "?": "question mark",
    "~": "tilde",
}
_SPELLED = word_set("www io ai edu uk us ca au eu de fr es br py md rs sh ts api url usr etc ui db os")
_NAMES = table(
    "C#=C sharp; F#=F sharp; A#=eigh sharp; D#=D sharp; G#=G sharp; WWI=World War One; WWII=World War Two; WW1=World War One; WW2=World War Two; I/O=eye O; A/B=eigh B; A/C=eigh C"
)
_PART = re.compile(
    rf"\d+(?:st|nd|rd|th)\b|{DECIMAL}[{FRACTIONS}]?|[{FRACTIONS}]|[{SUPERSCRIPTS}]+"
    rf"|[^\W\d_{FRACTIONS}{SUPERSCRIPTS}]+(?:'[a-z]+)?|'s\b|[<>!=]=|[-=]>|\+/-|&&|."
)
_CAMEL = re.compile(r"(?<=[a-z])(?<!\bMc)(?<!\bMac)(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

Reader = Callable[[Place], str]


@rule(r".*[.:/@].*")
def address(found: Match, at: Place) -> str | None:
    parts = address_parts(found[0])
    if not parts:
        return None
    return " ".join(
        _ADDRESS_MARKS.get(part)
        or (digits(part) if len(part) > 2 else number(part) if part.isdecimal() else "") * part.isdecimal()
        or (spell(part) if part.lower() in _SPELLED or len(part) == 1 else words_of(part))
        for part in parts
    )


def words_of(identifier: str) -> str:
    return _CAMEL.sub(" ", identifier)


def compound(at: Place, read: Reader) -> str:
    """Say it part by part, first between hyphens and slashes, so that 5-km and $5/$10 meet the other rules."""
    text = at[0].text
    if text in _NAMES:
        return _NAMES[text]
    if text in _SYMBOLS or len(text) == 1:
        return _symbol(text, at)
    if (
        re.fullmatch(r"[^\W\d_]+(?:['-][^\W\d_]+)*", text)
        and text[1:].islower()
        and not _has_numerals(text)
        and not re.search(r"\b(?:a-|-a$)", text)
    ):
        return text if not text.startswith("A-") else f"eigh {text[2:]}"
    if (prefix := re.match(r"[<>]=?|[~≈≤≥#@§№©]", text)) and len(text) > prefix.end():
        name = (
            "number"
            if text[0] == "#" and text[1:].replace(",", "").isdecimal()
            else "hashtag"
            if text[0] == "#"
            else _SYMBOLS[prefix[0]]
        )
        return f"{name} {_reread(at, text[prefix.end() :], read)}"
    if text[-1] in "+™®©" and len(stem := text.rstrip("+™®©")) > 0:
        return f"{_reread(at, stem, read)} {'plus ' * text[len(stem) :].count('+')}"
    if sides := re.fullmatch(r"(\d[\d.,]*[a-z]{0,2}?)[x×](\d.*)", text):
        if sides[1] != "0":
            joint = "times" if "=" in text + at.after or "10^" in text or _has_numerals(text) else "by"
            return f"{_alone(sides[1], at, read, counted=True)} {joint} {_alone(sides[2], at, read, counted=True)}"
    pieces = re.split(r"(?<=[^-–/=+<>])([-–/=])(?=[^-–/=>])", text)
    if len(pieces) == 1:
        return _run_together(text, at, read)
    inner = [Token(piece) for piece in pieces[::2]]
    words = [_alone(token.text, at, read) for token in inner]
    joints = [_joint(*pieces[i - 1 : i + 2], text) for i in range(1, len(pieces), 2)]
    return " ".join(f"{word} {joint}" for word, joint in zip(words, [*joints, ""], strict=True))


def _has_numerals(text: str) -> bool:
    return any(c in FRACTIONS or c in SUPERSCRIPTS for c in text)


def _reread(at: Place, text: str, read: Reader) -> str:
    """What is left of the token, read in its place."""
    whole, at[0].text = at[0].text, text
    words = read(at)
    at[0].text = whole
    return words


def _alone(text: str, at: Place, read: Reader, *, counted: bool = False) -> str:
    if text in ("a", "A"):
        return text if text == "a" and len(at[0].text) > 5 else spell(text)
    if counted and text.isdecimal() and len(text) == 4:
        return year(int(text))
    if text.isupper() and text.lower() in FUNCTION_WORDS - {"us", "it"}:
        return text.lower()
    return read(Place([Token(text)], 0, at.british))


def _joint(left: str, mark: str, right: str, whole: str) -> str:
    numbers = any(map(str.isdigit, left)) and any(map(str.isdigit, right))
    if mark == "=":
        return "equals"
    if mark == "/":
        return (
            "per"
            if left[-1].isdigit() and right.isalpha()
            else "slash"
            if numbers or whole.count("/") > 1
            else "slash"
        )
    if "=" in whole:
        return "minus"
    return (
        "to"
        if (numbers and len(re.findall("[-–]", whole)) == 1 and not left[0].isalpha())
        or (mark == "–" and numbers)
        else ""
    )


def _run_together(text: str, at: Place, read: Reader) -> str:
    """Letters, numbers and symbols with nothing between them: B2B, max_value, 2+2."""
    parts = _PART.findall(text)
    words = []
    for index, part in enumerate(parts):
        between_numbers = (
            0 < index < len(parts) - 1 and parts[index - 1][-1].isdigit() and parts[index + 1][0].isdigit()
        )
        if part[0] in SUPERSCRIPTS:
            is_note = index and len(parts[index - 1]) > 2
            words.append(
                power(part).removeprefix("to the power of") if is_note and part not in "²³" else power(part)
            )
        elif re.fullmatch(r"\d+(?:st|nd|rd|th)", part) and part != text:
            words.append(_alone(part, at, read))
        elif part[0].isdecimal() or part[0] in FRACTIONS or (part[0] == "." and len(part) > 1):
            is_code = part.isdecimal() and len(part) > 4
            words.append(
                digits(part)
                if is_code
                else year(int(part))
                if re.fullmatch(r"[1-9]\d{3}", part)
                else number(part)
            )
        elif part == "'s" and words:
            words[-1] += part
        elif part[0].isalpha():
            is_letters = part.isalpha() and (
                len(part) == 1 or (part.isupper() and len(part) < 3 and len(parts) > 1 and "_" not in text)
            )
            words.append(
                spell(part)
                if is_letters and part.isascii()
                else words_of(part.lower() if "_" in text and part.isupper() else part)
            )
        elif part in ("*", "·") and between_numbers:
            words.append("times")
        elif part in (",", ";", "."):
            words.append("dot" if part == "." else ",")
        else:
            words.append("minus" if part == "-" and index == 0 else _symbol(part, None))
    return " ".join(words).replace(" ,", ",")


def _symbol(text: str, at: Place | None) -> str:
    if at and text in ("*", "x"):
        is_between = at.before[-1:].isalnum() and at.after[:1].isalnum()
        if text == "*" or not (is_between and at.after[0].isdigit()):
            return (
                "times"
                if is_between and text == "*" and (len(at.before) == 1 or at.before[-1].isdigit())
                else text.strip("*")
            )
        return "times" if any(at[step].text in ("=", "is", "equals") for step in range(2, 6)) else "by"
    if at and text == "#" and at.after[:1].isdigit():
        return "number"
    if text in _SYMBOLS:
        return _SYMBOLS[text]
    if text.isalpha():
        return text
    if text.isnumeric():
        return number(f"{unicodedata.numeric(text):f}".rstrip("0").rstrip("."))
    is_named = len(text) == 1 and unicodedata.category(text) in ("Sc", "Sm") and text != "|"
    return unicodedata.name(text).lower().removesuffix(" sign") if is_named else ""
