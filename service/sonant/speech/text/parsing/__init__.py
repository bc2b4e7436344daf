"""Stage 1: Markdown, plain text and SSML become typed spans."""

import re

from sonant.errors import InvalidInput
from sonant.speech.text.parsing.documents import Markdown, PlainText
from sonant.speech.text.spans import Casting, Document

_PROLOGUE = r"[\s\ufeff]*+(?:(?:<\?xml[^>]*+>|<!--.*?-->|<!DOCTYPE\s++speak[^>\[]*+(?:\[.*?\])?>)\s*+)*+"
_SSML_ROOT = re.compile(_PROLOGUE + r"<speak[\s/>]", re.DOTALL)
_SSML_OPENINGS = ("<speak", "<?xml", "<!--", "<!DOCTYPE speak")


def parse(text: str, cast: Casting | None = None, *, markup: bool = True) -> Document:
    """A whole text as SSML, if its root is `<speak>`, or else as Markdown. Without `markup`, as it stands."""
    if not text or text.isspace():
        raise InvalidInput("The text has nothing to say. Give at least one word or number.")
    if not markup:
        return PlainText(text)
    if cast and _SSML_ROOT.match(text):
        from sonant.speech.text.parsing.ssml import Ssml

        return Ssml(text, cast)
    return Markdown(text, cast)


def may_become_ssml(start: str) -> bool:
    """Whether a text that begins so can be SSML."""
    start = start.lstrip("\ufeff \t\r\n")
    return any(opening.startswith(start[: len(opening)]) for opening in _SSML_OPENINGS)
