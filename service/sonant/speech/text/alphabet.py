"""Kokoro's phoneme alphabet, and espeak's IPA rewritten in it."""

import re
import unicodedata

PUNCTUATION = ';:,.!?—…"()“”'
SOUNDS = "ʣʥʦʨᵝꭧAIOQSTWYᵊabcdefhijklmnopqrstuvwxyzɑɐɒæβɔɕçɖðʤəɚɛɜɟɡɥɨɪʝɯɰŋɳɲɴøɸθœɹɾɻʁɽʂʃʈʧʊʋʌɣɤχʎʒʔᵻ"
ALPHABET = frozenset(PUNCTUATION + SOUNDS + " \u0303ˈˌːʰʲ↓→↗↘")

_Rewrites = list[tuple[re.Pattern[str], str]]


def _rewrites(*pairs: tuple[str, str]) -> _Rewrites:
    return [(re.compile(pattern), replacement) for pattern, replacement in pairs]


_VOWEL = "AIOQWYaeiouɑɐɒæɔəɛɜɪʊʌᵻ"
_TIED = {"a^ɪ": "I", "a^ʊ": "W", "e^ɪ": "A", "o^ʊ": "O", "ə^ʊ": "Q", "ɔ^ɪ": "Y"}
_TIED |= {"d^ʒ": "ʤ", "t^ʃ": "ʧ", "d^z": "ʣ", "t^s": "ʦ", "s^s": "S"}
_TIED_PAIR = re.compile("|".join(map(re.escape, _TIED)))
_LANGUAGE_SWITCH = re.compile(r"\([^()]*\)")

_ENGLISH = _rewrites(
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
    (r"ɐ(?=\S)|(?<=\S)ɐ", "ə"),
)
_BY_VOICE = {
    "en-us": _ENGLISH + _rewrites(("ɜːɹ?", "ɜɹ"), ("ɪə", "iə"), ("ː", ""), ("ɾ", "T"), ("ʔ", "t")),
    "en": _ENGLISH + _rewrites(("iə", "ɪə")),
    "hi": _rewrites((r"r\.", "ɽ")),
}
# Sounds that Kokoro has no symbol for become the nearest that it has.
_NEAREST = str.maketrans("gɦɫɭʐʑʉɵɘɞɶʏʀħɱʍɓɗɝ", "ɡhllʒʒuəəɜœyʁhmwbdɚ", PUNCTUATION)


def from_espeak(ipa: str, voice: str) -> str:
    """espeak's tied IPA in the symbols that Kokoro was trained on."""
    phonemes = _TIED_PAIR.sub(lambda pair: _TIED[pair[0]], _LANGUAGE_SWITCH.sub("", ipa))
    for pattern, replacement in _BY_VOICE.get(voice, ()):
        phonemes = pattern.sub(replacement, phonemes)
    phonemes = "".join(c if c in ALPHABET else unicodedata.normalize("NFD", c) for c in phonemes)
    return " ".join("".join(c for c in phonemes.translate(_NEAREST) if c in ALPHABET).split())
