"""Lines to blocks: paragraphs, headings, list items and table rows, with hard-wrapped lines joined."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from sonant.speech.text.parsing.regions import FENCE, FORMULA

BREAKS = r"\n\r\v\f\x85\u2028\u2029"
_LINE = re.compile(
    rf"[^\S{BREAKS}]*+(?:[\ufeff\u200b]|>++(?![=\d]) *+)*+([^{BREAKS}]*+)(?:\r{{0,2}}\n|[{BREAKS}]|\Z)"
)
_NO_WORDS = re.compile(
    r"""[-=*_~|:+#\s]*+$                               # blank, or a rule
    | (?:```++|~~~++)\s?[\w+#.-]*+\s*+$                # a code fence
    | \[[^\]^]++\]:\s++<?(?:https?:|[./#])\S++(?:\s++"[^"]*+")?\s*+$   # where a link leads""",
    re.VERBOSE,
)
_HEADING = re.compile(r"#{1,6}\s++")
_BULLET = re.compile(r"(?:[-*+]\s++|[•◦▪‣●○■]\s*+)")
_NUMBERED = re.compile(r"(?:\d{1,3}[.)]|\(?[a-h]\)|[a-h]\.(?=\s[A-Z]))\s")
_RUNS_ON = re.compile(
    r"(?:[,;&-]|\b(?:an?|the|of|to|in|on|at|by|for|from|with|and|or|but|is|was|that|[MD]rs?\.?))\s*$"
)
_MIN_WRAP_COLUMNS = 20
_MAX_WRAP_COLUMNS = 60  # a longer line may have been wrapped by width on the page, not by columns


@dataclass(frozen=True, slots=True)
class Block:
    """A span of the text that no sentence runs out of."""

    start: int
    end: int
    kind: str = "prose"  # or "heading", "item", "numbered", "row", "code", "blank"
    ends_paragraph: bool = False


def blocks(text: str) -> Iterator[Block]:
    """`text` has been `masked`."""
    lines = chain(_lines(text), [Block(0, 0, "blank")])
    first, width = None, 0
    for line, following in pairwise(lines):
        if line.kind == "blank":
            continue
        first = first or line
        width = max(width, line.end - line.start, following.end - following.start)
        if not _continues(text, first, line, following, width):
            ends_paragraph = following.kind in ("blank", "heading") or first.kind == "heading"
            yield replace(first, end=line.end, ends_paragraph=ends_paragraph)
            first, width = None, 0


def _lines(text: str) -> Iterator[Block]:
    is_code = False
    for found in _LINE.finditer(text):
        if found[1] == FENCE:
            is_code = not is_code
            yield Block(0, 0, "blank")
        elif is_code and found[1]:
            yield Block(*found.span(1), "code")
        else:
            yield _line(text, *found.span(1))


def _line(text: str, start: int, end: int) -> Block:
    if _NO_WORDS.match(text, start, end):
        return Block(start, start, "blank")
    if mark := _HEADING.match(text, start, end):
        return Block(
            mark.end(), mark.end() + len(text[mark.end() : end].rstrip().removesuffix(" #")), "heading"
        )
    if mark := _BULLET.match(text, start, end):
        return Block(mark.end(), end, "item")
    if _NUMBERED.match(text, start, end):
        return Block(start, end, "numbered")
    return Block(start, end, "row" if text[start] == "|" or text.count(" | ", start, end) > 1 else "prose")


def _continues(text: str, first: Block, line: Block, following: Block, width: int) -> bool:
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
    if re.fullmatch(r"\**[A-Z]\w+\**:\**", word):  # a label starts a line of its own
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
