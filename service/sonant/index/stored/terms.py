"""Splitting names, tags, speech and queries into the same terms, whatever their case and accents."""

import re
import unicodedata

import xxhash

# The scripts of South and Southeast Asia write vowels as marks. Those are no accents, nor is the one on ガ.
_VOWEL_SIGNS = "".join(
    sign for sign in map(chr, range(0x900, 0x1C00)) if unicodedata.category(sign)[0] == "M"
)
_KEPT_MARKS = frozenset(_VOWEL_SIGNS + "\u3099\u309a")
_TERM = re.compile(rf"(?:[^\W\d_]+|[{_VOWEL_SIGNS}]+)++|\d+")
_IDEOGRAPH = re.compile("[\u3400-\u9fff\uac00-\ud7a3]")  # or Korean syllable: one may be a word
_RECORDER = re.compile(r"ZOOM(?=\d{4})")  # its maker's name, which is also a sound
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4,12}){4}"
_RUN = re.compile(rf"{_UUID}|(?:[^\W_]+|[{_VOWEL_SIGNS}]+)++")
_HASH = re.compile(rf"{_UUID}|[0-9a-f]{{8,}}|[0-9A-F]{{8,}}")
_LOWER, _UPPER = "[a-zа-яα-ω]", "[A-ZА-ЯΑ-Ω]"
_CASE_CHANGE = re.compile(f"(?<={_LOWER})(?={_UPPER})|(?<={_UPPER})(?={_UPPER}{_LOWER}{{2}})")
# Unicode does not count these as letters with an accent, but people type them so.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})
_FIRST_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_UNITS = f"{_FIRST_UNITS} fifteen sixteen seventeen eighteen nineteen".split()
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SPELLED = {str(number): [name] for number, name in enumerate(_UNITS)} | {
    f"{tens}{units}": [name, _UNITS[units]][: 1 + bool(units)]
    for tens, name in enumerate(_TENS, 2)
    for units in range(10)
}
LONGEST_TERM = 32
"""A longer one is not searched for the words inside it."""


def fold(text: str) -> str:
    """A text in lower case, without accents."""
    return text.lower() if text.isascii() else _unaccented(text).casefold().translate(_PLAIN_LETTERS)


def terms(text: str) -> list[str]:
    """The runs of letters and the runs of digits."""
    return _TERM.findall(fold(text))


def name_terms(name: str) -> list[str]:
    """The terms of a name, which also end where the case changes: `DoorOpen2` is door, open, 2."""
    return terms(_CASE_CHANGE.sub(" ", _unaccented(name)))


def words_and_codes(name: str) -> tuple[list[str], list[str]]:
    """A name's terms, with those of hashes and serial codes apart. The `bd` in `9e1bd07c` is no bass drum."""
    words, codes = list[str](), list[str]()
    for run in _RUN.findall(_RECORDER.sub("", _unaccented(name))):
        own = name_terms(run)
        is_jumble = len(own) > 4 and all(len(term) < 4 or term.isdigit() for term in own)
        (codes if is_jumble or (len(own) > 1 and _HASH.fullmatch(run)) else words).extend(own)
    return words, codes


def as_spoken(words: list[str]) -> list[str]:
    """Terms with the numbers under 100 spelled in English, since a transcript may write them either way."""
    return [part for word in words for part in _SPELLED.get(word, (word,))]


def endings(words: list[str]) -> list[str]:
    """What is left of each word without its first two or more letters. So `closedhihat` holds `hihat`."""
    return [
        word[cut:]
        for word in words
        if len(word) <= LONGEST_TERM and not word.isdigit()
        for cut in range(2 if word.isascii() else 1, len(word) - (not _IDEOGRAPH.match(word[-1])))
    ]


def whole_term(text: str) -> str:
    """One term that stands for a whole name, with its punctuation."""
    return xxhash.xxh3_64_hexdigest(" ".join(unicodedata.normalize("NFC", text).split()).encode())


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFKD", text)
    kept = (each for each in letters if each in _KEPT_MARKS or unicodedata.category(each) not in ("Mn", "Cf"))
    return unicodedata.normalize("NFC", "".join(kept))
