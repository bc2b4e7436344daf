"""Each word with the punctuation that the user put around it, and without their markup."""

import re

from sonant.speech.text import Word

_OPENING = re.compile(r"[¿¡\"'“‘„«(（「『《*_~`\[]+\s?$")
_CLOSING = re.compile(
    r"(?:\]\([^)]{0,1000}\)"  # the rest of a link or of a pronunciation
    r"|[.,;:!?…—–\-/\"'”’»)。、，；：！？）」』》।॥*_~`]"
    r"|[ \xa0\u202f][!?;:»—–-](?!\w)){0,12}"  # French marks and dashes stand after a space
)
_MARKUP = re.compile(r"\]\([^)]*\)|[*_~`\[]")
_MAX_OPENING_CHARACTERS = 12


class Captions:
    """Takes a text's words in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0

    def of(self, word: Word) -> str:
        """It starts with a space if one lies between it and the word before."""
        before, end = self._text[self._position : word.offset], word.offset + len(word.text)
        opening = _OPENING.search(before[-_MAX_OPENING_CHARACTERS:])
        closing = _CLOSING.match(self._text, end)
        self._position = closing.end() if closing else end
        space = " " if re.search(r"\s", before) else ""
        return space + _shown(opening).lstrip() + word.text + _shown(closing)


def _shown(marks: re.Match[str] | None) -> str:
    return _MARKUP.sub("", marks[0]) if marks else ""
