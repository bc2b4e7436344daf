"""Each word with the punctuation that the user put around it, and without their markup."""

import re

from sonant.speech.text import Word
from sonant.speech.text.punctuation import CLOSERS, ENDS, OPENERS, one_of

_OPENING = re.compile(one_of(OPENERS + "*_~`[") + r"+\s?$")
# The rest of a link or of a pronunciation, a closing tag, or a citation
_UNSAID = r"\]\([^)]{0,1000}\)|</[\w:-]{1,40}>| ?\[(?:\^\w{1,40}|\d[\d, –-]{0,20})\](?=[\[.,;:!?])"
_CLOSING = re.compile(
    rf"(?:{_UNSAID}|{one_of(ENDS + CLOSERS + '–-/*_~`')}"
    r"|[ \xa0\u202f][!?;:»—–-](?!\w)){0,12}"  # French marks and dashes stand after a space
)
_MARKUP = re.compile(rf"{_UNSAID}|[*_~`\[]")
_TAG = re.compile(r"<[A-Za-z/][^<>]*+>")
_SPACE = re.compile(r"\s|(?i:</?(?:s|p|br|break|div|li|t[dhr]|h[1-6])\b)")
_MAX_OPENING_CHARACTERS = 12


class Captions:
    """Makes the captions of one text's words, which it must be given in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self._is_spaced = False  # the last word's punctuation ran past the end of a block

    def of(self, word: Word) -> str:
        """It starts with a space if one lies between it and the word before."""
        before, end = self._text[self._position : word.offset], word.offset + len(word.text)
        opening = _OPENING.search(_TAG.sub("", before)[-_MAX_OPENING_CHARACTERS:])
        closing = _CLOSING.match(self._text, end)
        self._position = closing.end() if closing else end
        is_spaced = self._is_spaced or _SPACE.search(before)
        self._is_spaced = bool(closing and "<" in closing[0] and _SPACE.search(closing[0]))
        space = " " if is_spaced else ""
        return space + _shown(opening).lstrip() + word.text + _shown(closing)


def _shown(marks: re.Match[str] | None) -> str:
    return _MARKUP.sub("", marks[0]) if marks else ""
