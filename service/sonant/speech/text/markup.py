"""A block's text to runs between spaces, without Markdown or HTML, each character tied to its source."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sonant.errors import InvalidInput
from sonant.limits import MAX_PAUSE_SECONDS
from sonant.speech.text.alphabet import checked_phonemes, looks_like_phonemes
from sonant.speech.text.characters import plain
from sonant.speech.text.sentence import Pause

MAX_RUN_CHARACTERS = 300  # bounds the work of every later rule

_TAGS = "a|abbr|b|big|cite|code|del|em|emphasis|font|i|ins|kbd|mark|prosody|s|small|span|strong|su[bp]|tt|u"
_SPACING_TAGS = (
    "blockquote|body|br|center|details|div|h[1-6]|hr|html|img|li|ol|p|pre|speak|summary|table|t[dhr]|ul"
)
_ATTRIBUTES = (
    r"""(?:\s{1,9}[\w:-]{1,40}=(?:"[^"<>]{0,2000}+"|'[^'<>]{0,2000}+'|[^\s"'<>]{1,200}+)){0,20}+\s?/?>"""
)
_MARKS = r"""
    (?i:\[pause\s?[:=](?P<pause>[^\[\]]{0,40}+)\] | <break\s+time=["'](?P<break>[^"'<>]{0,40}+)["']\s?/?>)
    | !?\[(?P<label>(?:[^\[\]]|\[[^\[\]]{0,200}+\](?:\([^()\[\]]{0,500}+\))?){0,500}+)\]
      (?: \(/(?P<phonemes>[^/\[\]\n]{1,2000}+)/\)
        | \((?P<stress>[+-][12])\)
        | \((?:[^()\[\]\s]|\([^()\s]{0,200}+\)){0,2000}+(?:\s+["'][^"\[\]]{0,300}["'])?\) )
"""
MARK = re.compile(_MARKS, re.VERBOSE)
_PIECE = re.compile(
    rf"""
    (?P<wrap>(?<=[a-zà-ÿ]{{2}})[-\xad][ ]?\r?\n[ \t]{{0,16}}(?=[a-zà-ÿ]{{2}})(?!(?:and|or|to)\s))
    | (?P<ascii>(?:[A-Za-z0-9,.'"?;:()](?![\u0300-\u036f])){{1,100}})
    | (?P<space>[\r\n][ \t]*+(?:>[ ]?)++|[^\S\r\n]++|[\r\n]|\u200b(?<=\s.))
    | {_MARKS}
    | (?<![\w\]])\[(?P<reference>[^\W\d][^\[\]]{{2,200}}+)\]\[[\w -]{{0,40}}+\]
    | (?P<hidden>(?i:</?(?:{_TAGS}){_ATTRIBUTES}) | <!--[^<>]{{0,2000}}?--> | \\(?=[!-/:-@\[\]-`{{-~])
        | \x1b\[[\d;]{{0,20}}m | (?<=\[)\^ | `++ | ~~++ | (?<=[^\W\d])\*\*(?=[^\W\d]))
    | (?P<tag>(?i:</?(?:{_SPACING_TAGS}){_ATTRIBUTES}))
    | (?P<entity>&\#?\w{{2,8}};)
    | (?P<other>.[\u0300-\u036f\u3099\u309a\uff9e\uff9f]{{0,8}})
    """,
    re.VERBOSE | re.DOTALL,
)
_KEEPS_HYPHEN = re.compile(r"\b(?:self|well|half|non|anti|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)$")
_DURATION = re.compile(r"\s*(\d+(?:\.\d*)?|\.\d+)\s*(ms|s|secs?|seconds?)?\s*", re.IGNORECASE)


@dataclass(slots=True)
class Run:
    """Plain text with no space in it. Character `i` came from `spans[i]` of the user's text."""

    text: str = ""
    spans: list[tuple[int, int]] = field(default_factory=list)
    phonemes: str | None = None  # given inline
    stress: int = 0


def runs(text: str, start: int, end: int) -> Iterator[Run | Pause]:
    run = Run()
    for piece in _pieces(text, start, end):
        if isinstance(piece, Run) and piece.text != " " and piece.phonemes is None and not piece.stress:
            run.text += piece.text
            run.spans += piece.spans
            if len(run.text) >= MAX_RUN_CHARACTERS:
                cut = _last_cut(run.text)
                yield Run(run.text[:cut], run.spans[:cut])
                run = Run(run.text[cut:], run.spans[cut:])
            continue
        if run.text:
            yield run
            run = Run()
        if isinstance(piece, Pause) or piece.text != " ":
            yield piece
    if run.text:
        yield run


def check_marks(text: str) -> None:
    """Raise InvalidInput for a pause or a pronunciation that is written wrong."""
    for mark in MARK.finditer(text):
        for _ in _marked(text, mark):
            pass


def _last_cut(text: str) -> int:
    """After the last punctuation, which is where text written without spaces can be cut."""
    return max(text.rfind(mark, len(text) // 3) for mark in ",.;!?/") + 1 or len(text)


def _pieces(text: str, start: int, end: int) -> Iterator[Run | Pause]:
    for piece in _PIECE.finditer(text, start, end):
        kind, span = piece.lastgroup, piece.span()
        if kind == "ascii":
            yield Run(piece[0], [(i, i + 1) for i in range(*span)])
        elif kind in ("space", "tag"):
            yield Run(" ")
        elif kind == "other":
            yield from (Run(character, [span]) for character in plain(piece[0]))
        elif kind == "entity":
            from html import unescape

            for character in "".join(" " if c.isspace() else plain(c) for c in unescape(piece[0])):
                yield Run(character, [span])
        elif kind == "wrap":
            if _KEEPS_HYPHEN.search(text, max(0, span[0] - 8), span[0]):
                yield Run("-", [span])
        elif kind == "reference":
            yield from _pieces(text, *piece.span(kind))
        elif kind != "hidden":
            yield from _marked(text, piece)


def _marked(text: str, mark: re.Match[str]) -> Iterator[Run | Pause]:
    if mark["label"] is None:
        yield _pause(mark[0], mark["pause"] or mark["break"] or "")
    elif mark["phonemes"] and looks_like_phonemes(mark["phonemes"]):  # and not like the link /docs/
        phonemes = checked_phonemes(mark["phonemes"], mark["label"])
        yield Run("_", [mark.span("label") if mark["label"].strip() else mark.span()], phonemes)
    elif mark["stress"]:
        for run in runs(text, *mark.span("label")):
            if isinstance(run, Run):
                run.stress = int(mark["stress"])
            yield run
    else:
        yield from _pieces(text, *mark.span("label"))


def _pause(written: str, duration: str) -> Pause:
    found = _DURATION.fullmatch(duration)
    if not found:
        raise InvalidInput(f"Cannot read the pause {written}. Write it as [pause:0.5s] or [pause:500ms].")
    seconds = float(found[1]) / (1000 if (found[2] or "").lower() == "ms" else 1)
    if seconds > MAX_PAUSE_SECONDS:
        raise InvalidInput(f"The pause {written} is too long. A pause lasts at most {MAX_PAUSE_SECONDS} s.")
    return Pause(seconds)
