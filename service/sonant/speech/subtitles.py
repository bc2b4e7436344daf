"""Word times as SRT or WebVTT subtitles."""

import html
import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from sonant.errors import InvalidInput
from sonant.speech.results import WordTime
from sonant.speech.text.punctuation import CLAUSE_ENDS, CLOSERS, COMMAS, one_of

LINE_CHARACTERS = 42
CUE_CHARACTERS = 76  # two lines, with room for an uneven break
CUE_SECONDS = 7.0
GAP_SECONDS = 0.5  # a longer silence ends a cue

_ENDS_CLAUSE = re.compile(f"{one_of(COMMAS + CLAUSE_ENDS)}{one_of(CLOSERS)}*$")
_WORD_JOINER = "\u2060"


def subtitle_format_of(path: Path) -> str:
    kind = path.suffix[1:].lower()
    if kind not in ("srt", "vtt"):
        raise InvalidInput(f"Subtitles are written as .srt or .vtt, and {path.name!r} is neither.")
    return kind


def cues(words: Iterable[WordTime], kind: str = "srt") -> Iterator[str]:
    """The text of an `srt` or `vtt` file, a cue at a time."""
    vtt = kind == "vtt"
    if vtt:
        yield "WEBVTT\n\n"
    for number, cue in enumerate(_groups(words), 1):
        times = " --> ".join(_clock(time, "." if vtt else ",") for time in (cue[0].start, cue[-1].end))
        text = "\n".join(
            textwrap.wrap(_text(cue), LINE_CHARACTERS, break_long_words=False, break_on_hyphens=False)
        )
        # SRT has no escapes, so an unseen character keeps the user's text from being read as markup.
        escaped = (
            html.escape(text, quote=False) if vtt else re.sub(r"[<{]|-(?=>)", rf"\g<0>{_WORD_JOINER}", text)
        )
        yield f"{number}\n{times}\n{escaped}\n\n"


def _groups(words: Iterable[WordTime]) -> Iterator[list[WordTime]]:
    cue: list[WordTime] = []
    for word in words:
        if cue and _is_complete(cue, word):
            yield cue
            cue = []
        cue.append(word)
    if cue:
        yield cue


def _is_complete(cue: list[WordTime], following: WordTime) -> bool:
    last, length = cue[-1], len(_text(cue))
    return bool(
        last.ends_sentence
        or (length >= CUE_CHARACTERS / 2 and _ENDS_CLAUSE.search(last.caption))
        or length + len(following.caption) >= CUE_CHARACTERS
        or following.end - cue[0].start > CUE_SECONDS
        or following.start - last.end > GAP_SECONDS
    )


def _text(cue: list[WordTime]) -> str:
    return "".join(word.caption for word in cue).strip()


def _clock(seconds: float, point: str) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{point}{milliseconds % 1000:03}"
