"""Kokoro's phoneme alphabet, and espeak's IPA rewritten in it."""

import re
import unicodedata
from collections.abc import Callable

from sonant.errors import InvalidInput

PUNCTUATION = ';:,.!?—…"()“”'
SOUNDS = "ʣʥʦʨᵝꭧAIOQSTWYᵊabcdefhijklmnopqrstuvwxyzɑɐɒæβɔɕçɖðʤəɚɛɜɟɡɥɨɪʝɯɰŋɳɲɴøɸθœɹɾɻʁɽʂʃʈʧʊʋʌɣɤχʎʒʔᵻ"
VOWELS = "AIOQWYaeiouɑɐɒæɔəɛɜɪʊʌᵻ"
ALPHABET = frozenset(PUNCTUATION + SOUNDS + " \u0303ˈˌːʰʲ↓→↗↘")


def rewriter(*rules: tuple[str, str]) -> Callable[[str], str]:
    """Applies each pattern and its replacement in turn. They are compiled on first use, for a quick start."""

    def rewrite(phonemes: str) -> str:
        for pattern, replacement in rules:
            phonemes = re.sub(pattern, replacement, phonemes)
        return phonemes

    return rewrite


_TIED = {"a^ɪ": "I", "a^ʊ": "W", "e^ɪ": "A", "o^ʊ": "O", "ə^ʊ": "Q", "ɔ^ɪ": "Y"}
_TIED |= {"d^ʒ": "ʤ", "t^ʃ": "ʧ", "d^z": "ʣ", "t^s": "ʦ", "s^s": "S"}
_TIED_PAIR = re.compile("|".join(map(re.escape, _TIED)))
_LANGUAGE_SWITCH = re.compile(r"\([^()]*\)")

_ENGLISH = (
    ("ʔˌ?n\u0329", "ʔn"),
    (r"(.)\u0329", r"ᵊ\1"),
    (r"ə\^l", "ᵊl"),
    (r"e\^ə", "ɛː"),
    (r"\^", ""),
    ("ɚɹ?", "əɹ"),
    ("ʲ(?=[oOQə])", "j"),
    ("ʲ", ""),
    ("ɹ?r|ɹɹ", "ɹ"),
    ("[xç]", "k"),
    ("ɬ", "l"),
    ("\u0303(?![nmŋ])", "n"),
    ("\u0303", ""),
    ("e", "A"),
    ("o", "ɔ"),
    (r"(?<!\S)I", "ˌI"),  # Kokoro was trained on a stressed "I", and swallows one that is not
    (r"ɐ(?=\S)|(?<=\S)ɐ", "ə"),
)
_BRITISH = ("iə", "ɪə"), ("Aə", "ɛː"), ("æ", "a"), (r"ɪ\b", "i"), (r"(?<=[ptkbdɡszfv])əl\b", "ᵊl")
_BY_VOICE = {
    "en-us": rewriter(*_ENGLISH, ("ɜːɹ?", "ɜɹ"), ("ɪə", "iə"), ("ː", ""), ("ɾ", "T"), ("ʔ", "t")),
    "en-gb-x-rp": rewriter(*_ENGLISH, *_BRITISH),
    "hi": rewriter((r"r\.", "ɽ")),
}
# Sounds that Kokoro has no symbol for become the nearest that it has.
_NEAREST = str.maketrans("gɦɫɭʐʑʉɵɘɞɶʏʀħɱʍɓɗɝ", "ɡhllʒʒuəəɜœyʁhmwbdɚ", PUNCTUATION)

_ANY_VOWEL = f"{VOWELS}ᵊɚyøœɨɯɤ"
_PHONETIC = re.compile("[\u0250-\u02ff\u1d00-\u1d7fæðθŋβχ]")
_AS_PRINTED = {
    "g": "ɡ",
    "'": "ˈ",
    ":": "ː",
    ".": "",
    "-": "",
    "ɝ": "ɜɹ",
    "ɫ": "l",
    "\u0329": "",
}
_AS_PRINTED |= {tied.replace("^", ""): symbol for tied, symbol in _TIED.items() if symbol not in "ʣʦS"}
_PRINTED = re.compile("|".join(map(re.escape, _AS_PRINTED)))


def from_espeak(ipa: str, voice: str) -> str:
    """espeak's tied IPA in the symbols that Kokoro was trained on."""
    phonemes = _TIED_PAIR.sub(lambda pair: _TIED[pair[0]], _LANGUAGE_SWITCH.sub("", ipa))
    if voice in _BY_VOICE:
        phonemes = _BY_VOICE[voice](phonemes)
    return " ".join("".join(c for c in _decomposed(phonemes).translate(_NEAREST) if c in ALPHABET).split())


def _decomposed(phonemes: str) -> str:
    """Accents are parted from their letters, except where Kokoro has a symbol for the whole, such as ç."""
    return "".join(c if c in ALPHABET else unicodedata.normalize("NFD", c) for c in phonemes)


def looks_like_phonemes(text: str) -> bool:
    """Whether it is written in phonemes and not in ordinary letters."""
    return bool(_PHONETIC.search(text)) or (set(text) <= ALPHABET and any(c in "AIOQWY" for c in text[1:]))


def checked_phonemes(written: str, word: str) -> str:
    """A user's phonemes for a word. The IPA that dictionaries print is taken too."""
    untied = " ".join(re.sub("[\u035c\u0361]", "", written).split())
    phonemes = _decomposed(_PRINTED.sub(lambda found: _AS_PRINTED[found[0]], untied))
    unknown = sorted(set(phonemes) - ALPHABET)
    if unknown or not has_sound(phonemes):
        fault = f"{' '.join(unknown)} is not in Kokoro's alphabet" if unknown else "it has no sound in it"
        raise InvalidInput(
            f"Cannot use the pronunciation of {word[:60]!r}: {fault}. "
            "See what /phonemize makes of a word that sounds alike."
        )
    # Dictionaries put a stress mark before its syllable, and Kokoro was trained with it before the vowel.
    return re.sub(f"([ˈˌ])([^{_ANY_VOWEL}ˈˌ ]{{1,4}})(?=[{_ANY_VOWEL}])", r"\2\1", phonemes).strip()


def has_sound(phonemes: str) -> bool:
    return any(symbol in SOUNDS for symbol in phonemes)


def possessive_ending(phonemes: str) -> str:
    """The sound of 's after these phonemes."""
    return "ᵻz" if phonemes[-1] in "szʃʒʧʤ" else "s" if phonemes[-1] in "ptkfθ" else "z"


def restressed(phonemes: str, change: int) -> str:
    """The phonemes with their stress raised (1, 2), lowered (-1) or taken away (-2)."""
    if change < 0:
        return phonemes.replace("ˌ", "").replace("ˈ", "ˌ" if change == -1 else "")
    if change == 0 or "ˈ" in phonemes:
        return phonemes
    if "ˌ" in phonemes:
        return phonemes.replace("ˌ", "ˈ", 1)
    return re.sub(f"(?=[{VOWELS}])", "ˈ" if change == 2 else "ˌ", phonemes, count=1)
