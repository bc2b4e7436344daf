"""Mandarin: words by jieba's dictionary, then pinyin, then phonemes with Kokoro's tone arrows."""

import re
from collections.abc import Iterator
from functools import cache
from types import ModuleType

from sonant.speech.text.languages import unspaced

_SYMBOLS = {"˧˩˧": "↓", "˧˥": "↗", "˥˩": "↘", "˥": "→", "ɻ̩": "ɨ", "ɹ̩": "ɨ", "ts": "ʦ", "tɕ": "ʨ", "ʈʂ": "ꭧ"}
_SYMBOLS |= {"\u032f": "", "\u0329": ""}
_PART = re.compile(r"(?P<number>[¥$]?\d[\d.,:]*(?:%|°C|年)?)|[^\d¥$]+")
_KANA = "\u3040-\u30ff"
_DIGITS = str.maketrans("0123456789.", "零一二三四五六七八九点", ",:")
_MAX_NUMBER_DIGITS = 10  # more are a phone's or a card's


def _library(name: str) -> ModuleType:
    return unspaced.extra(name, "Mandarin", "zh")


def _read(text: str) -> Iterator[unspaced.WordSounds]:
    for part in _PART.finditer(text):
        if part["number"]:
            yield *part.span(), " ".join(map(_phonemes, _library("rjieba").cut(_number(part[0]))))
            continue
        start = part.start()
        for word in _library("rjieba").cut(part[0]):
            yield start, start + len(word), _phonemes(word)
            start += len(word)


def _number(written: str) -> str:
    if written[0] in "¥$":
        return _number(written[1:]) + ("元" if written[0] == "¥" else "美元")
    if clock := re.fullmatch(r"0?(\d\d?):(\d\d)", written):
        return f"{_number(clock[1])}点" + (f"{_number(clock[2])}分" if int(clock[2]) else "")
    written = re.sub(r",(?=\d{3})", "", written).replace("°C", "℃")
    if re.fullmatch(rf"(0|[1-9]\d{{0,{_MAX_NUMBER_DIGITS - 1}}})(\.\d{{1,9}})?[%℃年]?", written):
        return str(_library("cn2an").transform(written, "an2cn"))
    return written.translate(_DIGITS).replace("%", "百分比").replace("℃", "摄氏度")


def _phonemes(word: str) -> str:
    pypinyin = _library("pypinyin")
    syllables = pypinyin.lazy_pinyin(word, pypinyin.Style.TONE3, neutral_tone_with_five=True)
    try:
        return "".join(map(_syllable, syllables))
    except ValueError:
        raise unspaced.unreadable(word, "Mandarin") from None


@cache
def _syllable(pinyin: str) -> str:
    phonemes = "".join(_library("pinyin_to_ipa").pinyin_to_ipa(pinyin)[0])
    for ipa, symbol in _SYMBOLS.items():
        phonemes = phonemes.replace(ipa, symbol)
    return phonemes


_MANDARIN = unspaced.UnspacedLanguage(
    tag="zh",
    name="Mandarin",
    voice="zf_xiaobei",
    scripts=("CJK", "LATIN"),
    segment=_read,
    foreign=_KANA,
    time_units="点分秒",
    fraction="分之",
)
BY_TAG = {"zh": _MANDARIN}
