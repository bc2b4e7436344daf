"""Lines to blocks: paragraphs, headings, list items and table rows, with hard-wrapped lines joined."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from sonant.speech.text.parsing.regions import FENCE, FORMULA

BREAKS = r"\n\r\v\f\x85\u2028\u2029"
_REST_OF_LINE = rf"([^{BREAKS}]*+)(?:\r{{0,2}}\n|[{BREAKS}]|\Z)"
_LINE = re.compile(rf"[^\S{BREAKS}]*+(?:[\ufeff\u200b]|>++(?![=\d]) *+){{0,99}}+{_REST_OF_LINE}")
_PLAIN_LINE = re.compile(rf"[^\S{BREAKS}]*+{_REST_OF_LINE}")
_RULE = r"[-=*_~|:+#\s]*+$"  # or a blank line
_NO_WORDS = re.compile(
    rf"""{_RULE}
    | (?:```++|~~~++)\s?[\w+#.-]*+\s*+$                # a code fence
    | \[[^\]^]++\]:\s++<?(?:https?:|[./#])\S++(?:\s++"[^"]*+")?\s*+$   # where a link leads""",
    re.VERBOSE,
)
_NO_PLAIN_WORDS = re.compile(_RULE)
_HEADING = re.compile(r"#{1,6}\s++")
_BULLET = re.compile(r"(?:[-*+]\s++|[•◦▪‣●○■]\s*+)")
_PLAIN_BULLET = re.compile(rf"(?!\+){_BULLET.pattern}")
_NUMBERED = re.compile(r"(?:\d{1,3}[.)]|\(?[a-h]\)|[a-h]\.(?=\s[A-Z]))\s")
_RUNS_ON = re.compile(
    r"(?:[,;&-]|\b(?:an?|the|of|to|in|on|at|by|for|from|with|and|or|but|is|was|that|[MD]rs?\.?))\s*$"
)
_MIN_WRAP_COLUMNS = 20
_MAX_WRAP_COLUMNS = 60  # a longer line may have been wrapped by width on the page, not by columns


@dataclass(frozen=True, slots=True)
class TextBlock:
    """A part of the text that no sentence runs out of."""

    start: int
    end: int
    kind: str = "prose"  # or "heading", "item", "numbered", "row", "code", "blank"
    ends_paragraph: bool = False


def blocks(text: str, start: int, end: int, *, markup: bool) -> Iterator[TextBlock | None]:
    """The blocks, and None for each line that ends none. With `markup`, `text` is the masked copy."""
    found = _lines(text, start, end) if markup else _plain_lines(text, start, end)
    first, width = None, 0
    for line, following in pairwise(chain(found, [TextBlock(0, 0, "blank")])):
        if line.kind == "blank":
            yield None
            continue
        first = first or line
        width = max(width, line.end - line.start, following.end - following.start)
        if _continues(text, first, line, following, width):
            yield None
        else:
            ends_paragraph = following.kind in ("blank", "heading") or first.kind == "heading"
            yield TextBlock(first.start, line.end, first.kind, ends_paragraph)
            first, width = None, 0


def _lines(text: str, start: int, end: int) -> Iterator[TextBlock]:
    is_code = False
    for found in _LINE.finditer(text, start, end):
        if found[1] == FENCE:
            is_code = not is_code
            yield TextBlock(0, 0, "blank")
        elif is_code and found[1]:
            yield TextBlock(*found.span(1), "code")
        else:
            yield _line(text, *found.span(1))


def _plain_lines(text: str, start: int, end: int) -> Iterator[TextBlock]:
    """Plain text has paragraphs and lists too."""
    for found in _PLAIN_LINE.finditer(text, start, end):
        first, last = found.span(1)
        if _NO_PLAIN_WORDS.match(text, first, last):
            yield TextBlock(first, first, "blank")
        elif mark := _PLAIN_BULLET.match(text, first, last):
            yield TextBlock(mark.end(), last, "item")
        else:
            yield TextBlock(first, last, "numbered" if _NUMBERED.match(text, first, last) else "prose")


def _line(text: str, start: int, end: int) -> TextBlock:
    if _NO_WORDS.match(text, start, end):
        return TextBlock(start, start, "blank")
    if mark := _HEADING.match(text, start, end):
        title = text[mark.end() : end].rstrip().removesuffix(" #")
        return TextBlock(mark.end(), mark.end() + len(title), "heading")
    if mark := _BULLET.match(text, start, end):
        return TextBlock(mark.end(), end, "item")
    if _NUMBERED.match(text, start, end):
        return TextBlock(start, end, "numbered")
    is_row = text[start] == "|" or text.count(" | ", start, end) > 1
    return TextBlock(start, end, "row" if is_row else "prose")


def _continues(text: str, first: TextBlock, line: TextBlock, following: TextBlock, width: int) -> bool:
    """Whether the line was only broken to fit the page."""
    if first.kind in ("heading", "row", "code") or following.kind not in ("prose", "numbered"):
        return False
    ending = text[max(line.start, line.end - 12) : line.end].rstrip()
    word = text[following.start : min(following.end, following.start + 40)].split(" ")[0]
    if following.kind == "numbered" and (
        first.kind != "prose"
        or word[:-1] == "1"
        or ending.endswith((".", ":"))
        or (len(word) == 2 and not _RUNS_ON.search(ending))
    ):
        return False
    if re.match(r"\**[A-Z]\w+\**:\**$|\[(?i:voice):", word):  # a label or a speaker starts a line of its own
        return False
    if (
        re.fullmatch(r"[IVXL]+[.)]|[IVXL]{2,}", word)
        and ending.endswith(tuple(".!?:"))
        and not _RUNS_ON.search(ending)
    ):
        return False
    if word.lstrip("\"“‘'(*_")[:1].islower() or word[:1] == FORMULA or _RUNS_ON.search(ending):
        return True
    return line.end - line.start + 1 + len(word) > min(max(width, _MIN_WRAP_COLUMNS), _MAX_WRAP_COLUMNS)
