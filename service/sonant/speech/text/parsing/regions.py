"""Parts of a text that lie between an opener and a closer: code, formulas, and what a reader never sees.

Whether an opener counts depends on text far ahead, so regions are found first. The Markdown parser then works
on a masked copy, in which the unseen is blank and the rest is bracketed. Every character keeps its place.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from sonant.speech.text.parsing import thoughts
from sonant.speech.text.parsing.citations import STARTS, citation_end
from sonant.speech.text.parsing.html import is_html_tag
from sonant.speech.text.punctuation import CLOSERS, SENTENCE_ENDS

FORMULA, CODE, FENCE = "\ufdd0", "\ufdd1", "\ufdd2"  # noncharacters, which Unicode keeps for such use

_MAX_INLINE_CHARACTERS = 4000
_MAX_OPENER_CHARACTERS = 600
_UNSEEN = f"{thoughts.TAGS}|style|script|head|svg|template|noscript|del|s|strike|rt"
_STYLED_AWAY = r"(?:span|div|p)(?=\s(?:[^<>]*?(?:display:\s?none|line-through)|hidden>))"
_ENVIRONMENTS = r"(?:equation|align|aligned|gather|multline|eqnarray|cases|[pbv]?matrix)\*?"
_OPENER_STARTS = "`~<$\\[◁"
_START = re.compile(rf"[{re.escape(_OPENER_STARTS)}{STARTS}]")
_OPENER = rf"""
    (?P<fence>(?<!`)`{{3,9}}+(?=[\w+\#.-]{{0,30}}+(?:[ \t]*+(?:[\r\n]|\Z)|[ ]\w+=))
        | (?<!~)~{{3,9}}+(?=[a-z]{{1,12}}[\r\n]))[^\r\n`]*+
    | (?P<code>(?<!`)`{{1,3}}+(?!`))
    | (?P<struck>(?<!~)~~(?=[^\s~]))
    | (?i:<(?P<element>{_UNSEEN}|{_STYLED_AWAY})
        (?:\s++[\w:-]++(?:=[^<>]*+|\s[^<>=]*+=[^<>]*+|(?<=async)|(?<=defer)|(?<=hidden)))?(?<!/)>
        (?![ ](?:tag|element|block)))
    | (?P<thought>{thoughts.OPENER}) | (?P<folded>(?i:{thoughts.FOLDED}))
    | (?P<comment><!--)
    | (?P<display>(?<!\$)\$\$(?!\$) | \\[(\[] | \\begin\{{{_ENVIRONMENTS}\}})
    | (?P<inline>(?<![A-Za-z\d$])\$(?!\$))
    | (?P<line_end>(?i:</(?:p|div|li|h[1-6]|tr|blockquote|title|summary|dd|dt|caption|button|option)>))
    | (?P<cell_end>(?i:</t[dh]>))
    | (?P<token>(?:<\|start\|>assistant)?<\|channel\|>final | <[|｜][\w▁]{{1,40}}[|｜]> | {thoughts.CLOSER}
        | <[!?](?i:doctype|xml)[^<>]*+> | </[A-Za-z][\w:-]*_[\w:-]*+>
        | (?i:</(?:{thoughts.TAGS})>))
    | <(?P<tag>[A-Za-z][\w:-]{{1,40}}+)[ ]?/?>
    | (?P<escape>\\[`~<$\\])
"""
_SENTENCE_START = re.compile(rf"(?:\A|[{SENTENCE_ENDS}>\]\n][{CLOSERS}*_]*)[ \t]*\Z")
_WRAPPED = re.compile(r"\w|[ ]*+(?:[A-Z\r\n<*\"“¿¡`]|\Z)")
_BLANK_LINE = r"\n[ \t\r]{0,40}\n"
_IS_FORMULA = re.compile(r"[\\^_=+<>]|\d|\A\W*[^\W\d]\W*\Z|[A-Za-z]\(")
_HAS_WORDS = re.compile(r"[^\W\d]{2}[,;]? +[^\W\d]{2}|[^\W\d]{4}|\*\*")


@dataclass(frozen=True, slots=True)
class Region:
    start: int
    shown: str  # what takes its place
    awaits: re.Pattern[str] | None = None  # where the text ended too soon: what would settle it
    closer_end: int = 0  # for a tag that is silent only because its closer follows
    is_open_block: bool = False  # a thought, a fence or the like, whose closer has not come

    @property
    def end(self) -> int:
        return self.start + len(self.shown)


def masked_parts(text: str, *, after_thought: bool = False) -> Iterator[str]:
    """The masked copy, in parts that each take little work. Some are empty."""
    done = 0
    for mark in (FORMULA, CODE, FENCE):
        text = text.replace(mark, " ")
    for region in regions(text, after_thought=after_thought):
        if region.shown:
            yield text[done : region.start]
            done = region.end
        yield region.shown
    yield text[done:]


def regions(text: str, *, after_thought: bool = False) -> Iterator[Region]:
    """The regions in order, and an empty one wherever something only looked like an opener.

    `after_thought` says that the text continues one in which a thought has ended, so it cannot start in one.
    """
    if position := 0 if after_thought else thoughts.opening_thought_end(text):
        yield Region(0, " " * position)
    missing: set[re.Pattern[str]] = set()  # closers that the rest of the text is known to lack
    while found := _START.search(text, position):
        start, limit = found.start(), found.start() + _MAX_OPENER_CHARACTERS
        opener = _opener().match(text, start, limit) if found[0] in _OPENER_STARTS else None
        if opener:
            region = _region(text, opener, missing) or Region(start, "")
        else:
            region = Region(start, " " * ((citation_end(text, start) or start) - start))
        yield region
        position = max(region.end, (opener or found).end())


@cache
def _opener() -> re.Pattern[str]:
    return re.compile(_OPENER, re.VERBOSE)


def _region(text: str, opener: re.Match[str], missing: set[re.Pattern[str]]) -> Region | None:
    kind, (start, inside) = opener.lastgroup or "", opener.span()
    if kind in ("line_end", "cell_end", "token", "escape"):
        shown = {"line_end": "\n\n", "cell_end": " |", "token": "", "escape": opener[0]}[kind]
        return Region(start, shown.ljust(inside - start))
    if kind == "tag":
        return _tag(text, opener)
    is_unseen = kind in ("struck", "element", "comment", "thought", "folded")
    is_long = kind == "fence" or (is_unseen and kind != "struck")
    limit = len(text) if is_long else inside + _MAX_INLINE_CHARACTERS
    ending = _ending(kind, "" if kind == "folded" else opener[kind].lower())
    end = None if ending in missing else ending.search(text, inside, limit)
    if not end:
        if limit < len(text):
            return None
        missing.add(ending)
        return Region(start, _unclosed(text, opener), ending, is_open_block=is_long)
    if not end["closer"]:
        return None
    inner = text[inside : end.start()]
    if kind == "fence":
        return Region(start, _fence(opener[0]) + inner + _fence(end[0]))
    if is_unseen:
        return Region(start, " " * (end.end() - start))
    if kind != "code" and not _is_formula(opener[0], inner):
        return None
    mark = CODE if kind == "code" else FORMULA
    inner = re.sub(r"\s", " ", inner)
    return Region(start, mark.ljust(inside - start) + inner + mark.rjust(len(end[0])))


def _tag(text: str, opener: re.Match[str]) -> Region | None:
    """A tag that HTML lacks is silent if it wraps something. Otherwise it is a word: "Press <Enter>"."""
    start, inside = opener.span()
    if is_html_tag(opener["tag"]):
        return None
    # A tag around whole sentences is told by its place, so that a stream need not wait for its closer.
    leads_sentence = _SENTENCE_START.search(text[max(0, start - 20) : start]) and _WRAPPED.match(text, inside)
    paragraph, *more = re.split(_BLANK_LINE, text[inside : inside + _MAX_INLINE_CHARACTERS], maxsplit=1)
    if leads_sentence or opener[0].endswith("/>") or text[start - 1 : start] in (".", "!", "?"):
        return Region(start, " " * len(opener[0]))
    wrapped, closer, _ = paragraph.partition(f"</{opener['tag']}>")
    if closer:
        return Region(start, " " * len(opener[0]), closer_end=inside + len(wrapped + closer))
    is_settled = more or len(paragraph) == _MAX_INLINE_CHARACTERS or text[start - 1 : start].isalnum()
    return None if is_settled else Region(start, opener[0], _ending("tag", ""))


@lru_cache(maxsize=128)
def _ending(kind: str, opener: str) -> re.Pattern[str]:
    """Finds the closer, or what shows that there will be none. That includes another opener."""
    same = re.escape(opener)
    closer, stop = {
        "fence": (rf"{same}(?<![`~]{same})[`~]*+", ""),
        "code": (rf"(?<!`){same}(?!`)", r"[\r\n]"),
        "struck": (r"(?<=\S)~~", f"~~|{_BLANK_LINE}"),
        "element": (rf"</{same}\s?>", ""),
        "comment": ("-->", ""),
        "thought": (rf"{thoughts.CLOSER}|<\|end\|>", ""),
        "folded": ("</details>", ""),
        "tag": (r"</[\w:-]++>", _BLANK_LINE),
        "inline": (
            r"(?<!\\)\$(?![A-Za-z\d$])|(?<=[}a-z])\$(?=th\b)",
            r"(?<!\\)\$|[\r\n]|\.\s|(?<=\w\w)[!?]\s",
        ),
        "display": (
            re.escape({"\\(": "\\)", "\\[": "\\]"}.get(opener) or opener.replace("begin", "end")),
            rf"(?<!\\){same}|{_BLANK_LINE}(?=[^\s\\$])",
        ),
    }[kind]
    return re.compile(f"(?P<closer>{closer})" + (stop and f"|{stop}"), re.IGNORECASE)


def _unclosed(text: str, opener: re.Match[str]) -> str:
    """Code and thoughts that were cut short run to the end. Any other opener is plain text."""
    if opener["fence"]:
        return _fence(opener[0]) + text[opener.end() :]
    is_named = re.fullmatch(r"[a-z] ", text[max(0, opener.start() - 2) : opener.start()])  # the <think> at…
    is_thought = re.fullmatch(thoughts.TAGS, (opener["element"] or "").lower()) or opener["folded"]
    if (is_thought or opener["thought"] not in (None, "[THINK]")) and not is_named:
        return " " * (len(text) - opener.start())
    return opener[0]


def _fence(written: str) -> str:
    return f"\n{FENCE}\n".ljust(len(written))


def _is_formula(opener: str, inner: str) -> bool:
    """Dollars are more often money, and a bracket may only have been escaped."""
    if re.search(r"\\[A-Za-z]{2}|\^", inner):
        return True
    if opener == "\\(":
        return not _HAS_WORDS.search(inner) or "=" in inner
    if opener != "$":
        return bool(_IS_FORMULA.search(inner)) and ("=" in inner or not _HAS_WORDS.search(inner))
    if inner != inner.strip():
        return inner[0] == inner[-1] and bool(re.match(r" [A-Za-z(](?: $|.*[=<>_])", inner))
    is_prose = _HAS_WORDS.search(inner) and (inner[0].isdigit() or not re.search("[=_]", inner))
    return bool(re.search(r"[\w)\]|!'}%°²³]\Z", inner)) and not is_prose
