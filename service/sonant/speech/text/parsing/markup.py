"""A block's text to runs between spaces, without Markdown or HTML, each character tied to its source."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from sonant.errors import InvalidInput
from sonant.limits import MAX_PAUSE_SECONDS
from sonant.speech.text.characters import plain
from sonant.speech.text.parsing.code import OPERATOR, OPERATOR_NAMES, operator_name, operators
from sonant.speech.text.parsing.latex import COMMAND, terms
from sonant.speech.text.parsing.regions import CODE, FENCE, FORMULA
from sonant.speech.text.pronouncing.alphabet import checked_phonemes, looks_like_phonemes
from sonant.speech.text.sentence import Pause
from sonant.speech.text.signs import CROSSES, LIGHTS, TICKS, verdict

MAX_RUN_CHARACTERS = 300  # bounds the work of every later rule

_TAGS = (
    "a|abbr|b|big|cite|code|del|dfn|em|emphasis|font|i|ins|kbd|mark|prosody|q|ruby|s|samp|small|span|strong"
    "|su[bp]|time|tt|u|var|wbr"
)
_SPACING_TAGS = (
    "blockquote|body|br|center|details|div|h[1-6]|hr|html|img|li|ol|p|pre|speak|summary|table|t[dhr]|ul"
    "|answer|article|aside|audio|button|caption|col|colgroup|d[dlt]|figcaption|figure|footer|form|header|iframe"
    "|input|label|link|main|meta|nav|option|output|picture|response|result|section|select|source|tbody|textarea"
    "|tfoot|thead|title|video"
)
_ATTRIBUTES = r"""(?:\s{1,40}+(?:[\w:-]{1,40}+=(?:"[^"<]{0,4000}+"|'[^'<]{0,4000}+'|[^\s"'<>]{1,200}+)
    |disabled|checked|required|selected|open|hidden|controls|allowfullscreen)){0,20}+\s{0,40}+/?>"""
_MARKS = r"""
    (?i:\[pause\s?[:=](?P<pause>[^\[\]]{0,40}+)\] | <break\s+time=["'](?P<break>[^"'<>]{0,40}+)["']\s?/?>)
    | !?\[(?P<label>(?:[^\[\]]|\[[^\[\]]{0,200}+\](?:\([^()\[\]]{0,500}+\))?){0,500}+)\]
      (?: \(/(?P<phonemes>[^/\[\]\n]{1,2000}+)/\)
        | \((?P<stress>[+-][12])\)
        | \((?:[^()\[\]\s]|\([^()\s]{0,200}+\)){0,2000}+(?:\s+["'][^"\[\]]{0,300}["'])?\) )
"""
_SOUNDS = "\u0250-\u02ba\u02c8\u02cc\u02d0\u1d00-\u1d7fæðθŋ"
_BROKEN_MARK = rf"""
    (?P<code>{CODE}[^{CODE}]*+{CODE}? | {FENCE}[^{FENCE}]*+{FENCE}?) | {_MARKS}
    | (?P<broken>\[[^\[\]]{{1,500}}+\](?:\(\s?/|\(|\s\(/|/)
        [^\[\]().\n{_SOUNDS}]{{0,200}}+[{_SOUNDS}][^\s\[]{{0,40}}+
        | \[[^\[\]]{{1,500}}+\]\(/[^/()\[\]\n]{{1,200}}+/(?=\s|\Z))
"""
_PIECE = rf"""
    (?P<wrap>(?<=[a-zà-ÿ]{{2}})[-\xad][ ]?\r?\n[ \t]{{0,16}}(?=[a-zà-ÿ]{{2}})(?!(?:and|or|to)\s))
    | (?P<ascii>(?:[A-Za-z0-9,.'"?;:()](?![\u0300-\u036f]|(?<=:)=)){{1,100}})
    | (?P<space>[\r\n][ \t]*+(?:>[ ]?)++|[^\S\r\n]++|[\r\n]|\u200b(?<=\s.))
    | {FORMULA}(?P<formula>[^{FORMULA}]*+){FORMULA} | (?P<command>{COMMAND})
    | {CODE}(?P<code>[^{CODE}]*+){CODE} | (?P<operator>{OPERATOR})
    | (?P<verdict>(?!☐[ ]?\w)[{TICKS}{CROSSES}{"".join(LIGHTS)}] | (?<=\|[ ])[-–—➖](?=[ ]++\|))\ufe0f?
    | (?P<box>(?<=[-*+][ ])\[[ xX]\](?=[ ])(?![ ][-+*=]) | [☐](?=[ ]?\w))
    | (?P<item>[①-⒛❶-➓](?=[ ]?[A-ZÀ-Þ]))
    | (?P<stars>(?<![★⭐])(?:(?=[★☆]{{5}}(?![★☆]))★++☆*+ | (?<=[:|][ ])(?:[★⭐]\ufe0f?){{1,5}}+(?![ ]?\w)))
    | (?i:<sup>(?P<raised>[-−]?\w{{1,4}})</sup>)
    | {_MARKS}
    | (?<![\w\]])\[(?P<reference>[^\W\d][^\[\]]{{2,200}}+)\]\[[\w -]{{0,40}}+\]
    | (?P<hidden>(?i:</?(?:{_TAGS}){_ATTRIBUTES}) | .\u0336
        | (?:(?<=[.?][ ])|(?<=[^\W\d]{{2}}![ ])|(?<=[.!?]["”')*][ ]))(?:\#{{1,6}}|>++)(?=[ ])
        | \\(?=[!-/:-@\[\]-`{{-~])
        | \x1b\[[\d;]{{0,20}}m | (?<=\[)\^ | `++ | ~~++ | (?<=[^\W\d])\*\*(?=[^\W\d]))
    | (?P<tag>(?i:<(?:/?(?:{_SPACING_TAGS})|/[a-z][\w:-]{{0,40}}+|[a-z]{{1,20}}+:[a-z]{{1,20}}+
        |[a-z][\w:-]{{0,40}}+(?=\s[\w-]{{1,40}}+=["'])){_ATTRIBUTES}))
    | (?P<entity>&\#?\w{{2,8}};)
    | (?P<other>.[\u0300-\u036f\u3099\u309a\uff9e\uff9f]{{0,8}})
"""
# Most text has no markup, and the whole pattern takes long to compile.
_MAY_BE_MARKED = re.compile(r"[^A-Za-z0-9,.'\"?!;:()$%’“”—– -]")
_PLAIN_PIECE = re.compile(r"(?P<ascii>[A-Za-z0-9,.]{1,100})|(?P<space>\s+)|(?P<other>.)", re.DOTALL)
_KEEPS_HYPHEN = re.compile(r"\b(?:self|well|half|non|anti|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)$")
_DURATION = re.compile(r"\s*(\d+(?:\.\d*)?|\.\d+)\s*(ms|s|secs?|seconds?)?\s*", re.IGNORECASE)


@dataclass(slots=True)
class Run:
    """Plain text with no space in it. Character `i` came from `spans[i]` of the user's text."""

    text: str = ""
    spans: list[tuple[int, int]] = field(default_factory=list)
    phonemes: str | None = None  # given inline
    stress: int = 0
    sign: str = ""  # the name of an operator, or of a formula's term


def runs(text: str, start: int, end: int, *, is_code: bool = False) -> Iterator[Run | Pause]:
    """`text` has been `masked`."""
    run = Run()
    for piece in (_code if is_code else _pieces)(text, start, end):
        if (
            isinstance(piece, Run)
            and piece.text != " "
            and not (piece.phonemes or piece.stress or piece.sign)
        ):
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
    if "[" not in text and "<" not in text:
        return
    for mark in _compiled(_BROKEN_MARK).finditer(text):
        if mark["broken"]:
            raise _broken(mark[0])
        for _ in () if mark["code"] else _marked(text, mark):
            pass


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.DOTALL)


def _broken(written: str) -> InvalidInput:
    return InvalidInput(
        f"Cannot read the pronunciation {written[:80]!r}. Write it as [word](/phonemes/), with both slashes "
        "and no space before the parenthesis."
    )


def _last_cut(text: str) -> int:
    """After the last punctuation, which is where text written without spaces can be cut."""
    return max(text.rfind(mark, len(text) // 3) for mark in ",.;!?/") + 1 or len(text)


def _pieces(text: str, start: int, end: int) -> Iterator[Run | Pause]:
    pattern = _compiled(_PIECE) if _MAY_BE_MARKED.search(text, start, end) else _PLAIN_PIECE
    return _read(pattern.finditer(text, start, end), text)


def _read(pieces: Iterator[re.Match[str]], text: str) -> Iterator[Run | Pause]:
    for piece in pieces:
        kind, span = piece.lastgroup, piece.span()
        if kind == "ascii":
            yield Run(piece[0], [(i, i + 1) for i in range(*span)])
        elif kind in ("space", "tag"):
            yield Run(" ")
        elif kind == "other":
            yield from (Run(character, [span]) for character in plain(piece[0]))
        elif kind == "entity":
            from html import unescape

            if (symbol := unescape(piece[0])) in TICKS + CROSSES:
                yield from _verdict(symbol, text, span)
                continue
            for character in "".join(" " if c.isspace() else plain(c) for c in symbol):
                yield Run(character, [span])
        elif kind == "wrap":
            if _KEEPS_HYPHEN.search(text, max(0, span[0] - 8), span[0]):
                yield Run("-", [span])
        elif kind == "reference":
            yield from _pieces(text, *piece.span(kind))
        elif kind in ("formula", "command"):
            for term in terms(piece[kind]):
                yield from _apart(term.text, span, term.sign)
        elif kind == "code":
            yield from _code(text, *piece.span(kind))
        elif kind == "operator":
            yield from _apart(piece[0], span, OPERATOR_NAMES[piece[0]])
        elif kind == "verdict":
            yield from _verdict(piece[kind], text, span)
        elif kind in ("box", "item", "stars"):
            yield from _label(kind, text, span)
        elif kind == "raised":
            is_ending = piece[kind] in ("st", "nd", "rd", "th", "e", "er", "re", "o", "a", "TM")
            written = ("" if is_ending else "^") + piece[kind].replace("−", "-").replace("TM", "™")
            yield Run(written, [span] * len(written))
        elif kind != "hidden":
            yield from _marked(text, piece)


def _apart(written: str, span: tuple[int, int], sign: str = "") -> tuple[Run, ...]:
    written = written if sign else "".join(map(plain, written))
    return Run(" "), Run(written, [span] * len(written), sign=sign), Run(" ")


def _code(text: str, start: int, end: int) -> Iterator[Run | Pause]:
    """Nothing in code is markup."""
    done = 0
    for found in operators().finditer(text[start:end]):
        yield from _read(_PLAIN_PIECE.finditer(text, start + done, start + found.start()), text)
        name, done = operator_name(found), found.end()
        yield from _apart(found[0] if name else "", (start + found.start(), start + done), name)
    yield from _read(_PLAIN_PIECE.finditer(text, start + done, end), text)


def _verdict(symbol: str, text: str, span: tuple[int, int]) -> Iterator[Run]:
    word = verdict(symbol, text, *span)
    if word is None:
        yield Run("×", [span])
    elif word:
        yield from _apart(symbol, span, word)
        if re.match(r"[ *]*\w", text[span[1] : span[1] + 8]):
            yield from _apart(":", span)


def _label(kind: str, text: str, span: tuple[int, int]) -> Iterator[Run]:
    """A check box, a circled number that leads an item, or a rating."""
    written = text[slice(*span)]
    if kind == "stars":
        count = written.count("★") + written.count("⭐")
        yield from _apart(str(count), span)
        yield from _apart("★", span, "stars" if count > 1 else "star")
        return
    if kind == "box":
        yield from _apart(written, span, "done" if "x" in written.lower() else "to do")
    else:
        follows_word = re.fullmatch(r"\w ", text[max(0, span[0] - 2) : span[0]])
        yield from _apart("," if follows_word else "", span)
        yield from _apart(plain(written).strip(), span)
    yield from _apart(":", span)


def _marked(text: str, mark: re.Match[str]) -> Iterator[Run | Pause]:
    if mark["label"] is None:
        yield _pause(mark[0], mark["pause"] or mark["break"] or "")
    elif mark["phonemes"] and not _is_path(mark["phonemes"]):
        phonemes = checked_phonemes(mark["phonemes"], mark["label"])
        yield Run("_", [mark.span("label") if mark["label"].strip() else mark.span()], phonemes)
    elif mark["stress"]:
        for run in runs(text, *mark.span("label")):
            if isinstance(run, Run):
                run.stress = int(mark["stress"])
            yield run
    elif re.fullmatch(rf"\]\((?://\)|[^.:#]*[{_SOUNDS}][^.]*)", text[mark.end("label") : mark.end()]):
        raise _broken(mark[0])
    else:
        yield from _pieces(text, *mark.span("label"))


def _is_path(target: str) -> bool:
    """As in the link [docs](/docs/)."""
    return not looks_like_phonemes(target) and bool(re.fullmatch(r"@?[\w.~%+-]+", target))


def _pause(written: str, duration: str) -> Pause:
    found = _DURATION.fullmatch(duration)
    if not found:
        raise InvalidInput(f"Cannot read the pause {written}. Write it as [pause:0.5s] or [pause:500ms].")
    seconds = float(found[1]) / (1000 if (found[2] or "").lower() == "ms" else 1)
    if seconds > MAX_PAUSE_SECONDS:
        raise InvalidInput(f"The pause {written} is too long. A pause lasts at most {MAX_PAUSE_SECONDS} s.")
    return Pause(seconds)
