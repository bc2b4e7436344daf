"""Sentences with no space between them, as an agent writes them around a tool call: "…look it up.The…"."""

import re
from collections.abc import Iterator

_LAST_WORDS = frozenset(
    """up it in on so me us go do to is be no ok of at by am pm you that this them now here there out
    moment sec second check see look again today ti ya sí ça là""".split()  # noqa: SIM905
)
_FIRST_WORDS = frozenset(
    """The This That These Those There Here It Its You Your We They He She My Our An Yes Sure Okay OK Sorry
    Great Based According Unfortunately Let Looks However""".split()  # noqa: SIM905
)
_STOP = re.compile(r"""\.["”')]*+(?=[*_“(¿¡]*+(\w++)(?!\(|\.[a-z]))""")
_WORD_END = re.compile(r"[^\W\d_]*\Z")
_SHORT_MODULE = re.compile(r"io|os|ui|re|[b-df-hj-np-tv-xz]{2}")
_NAME_OR_ADDRESS = re.compile(r"://|www\.|\w@\w|\w[/\\]\w|[a-z]\d+\Z")


def sentence_starts(text: str) -> Iterator[int]:
    """The places in a run of characters where a full stop is followed by a new sentence."""
    for stop in _STOP.finditer(text):
        before, first = text[: stop.start()], stop[1].rstrip("_")
        follows_quote = stop[0] != "." and first[:1].isupper()
        if before[-1:] not in ("", ".", "(", '"', "'") and (follows_quote or _is_new_sentence(before, first)):
            yield stop.end()


def _is_new_sentence(before: str, first: str) -> bool:
    """A name such as `io.Reader`, `Ph.D` or `ASP.NET` has the same form, so the words around it decide."""
    if first in _FIRST_WORDS:
        return True
    last = _WORD_END.findall(before)[0]
    if _NAME_OR_ADDRESS.search(before) or len(last) == 1:
        return False
    if last in _LAST_WORDS and last == before.lstrip('"“(*'):
        is_count = first.isdecimal() and (len(last) > 2 or last == "up")  # "of.05" has only lost a space
        return first[:1].isupper() or is_count
    is_capitalised = first.isalpha() and first.istitle() and (len(first) > 1 or first in "IAÉÈÀ")
    return is_capitalised and (len(first) > 1 or bool(last)) and not _SHORT_MODULE.fullmatch(last)
