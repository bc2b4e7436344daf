"""The one table of punctuation: what each written mark means, in every script that a voice reads."""

import re

# Each of Kokoro's marks, and the other ways in which it is written.
_WRITTEN = {
    ".": "。｡।॥",
    "!": "！",
    "?": "？‽",
    "…": "",
    ";": "；",
    ":": "：",
    "—": "―⸺⸻",
    ",": "，、",
    "“": "«„‹「『《〈",
    "”": "»›」』》〉‟",
    "(": "（【",
    ")": "）】",
}
PLAIN_MARKS = {written: mark for mark, others in _WRITTEN.items() for written in others}


def written(marks: str) -> str:
    """These marks of Kokoro's, in all the ways in which they are written."""
    return "".join(mark + _WRITTEN[mark] for mark in marks)


def wide(marks: str) -> str:
    """Those of the marks that belong to Chinese and Japanese, and so have no space after them."""
    return "".join(mark for mark in marks if mark >= "\u3000")


SENTENCE_ENDS = written(".!?…")
CLAUSE_ENDS = written(";:—")
COMMAS = written(",")
ENDS = SENTENCE_ENDS + CLAUSE_ENDS + COMMAS
OPENERS = written("“(") + "\"'‘¿¡"
CLOSERS = written("”)") + "\"'’"


def one_of(marks: str) -> str:
    """A regular expression for any one of the marks."""
    return f"[{re.escape(marks)}]"
