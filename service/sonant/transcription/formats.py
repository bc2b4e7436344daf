"""A transcript as text, SRT, WebVTT or JSON, for the command and the routes alike."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, pairwise
from tempfile import SpooledTemporaryFile
from typing import Literal

from sonant.transcription.results import Transcript, TranscriptSegment, TranscriptWord

TranscriptFormat = Literal["text", "srt", "vtt", "json"]

_IN_MEMORY_BYTES, _BLOCK_CHARACTERS = 1 << 20, 1 << 16
_ENDS_SENTENCE = re.compile(r"[.?!…;]\W*$")  # Greek asks with a semicolon
_json = partial(json.dumps, allow_nan=False)


def render(
    segments: Iterable[TranscriptSegment],
    format: TranscriptFormat,
    summary: Callable[[], Mapping[str, object]],
) -> Iterator[str]:
    """A file's text, in pieces, some of them empty. Memory does not grow with the number of segments.

    `summary` is called after the last segment, and gives JSON's other fields.
    """
    if format == "text":
        return (f"{segment.text}\n" for segment in segments)
    if format == "json":
        return _json_pieces(segments, summary)
    return _subtitles(segments, format)


def summary_record(transcript: Transcript) -> dict[str, object]:
    """What is known of the recording as a whole."""
    return {name: value for name, value in vars(transcript).items() if name != "segments"}


def segment_record(segment: TranscriptSegment) -> dict[str, object]:
    return {"text": segment.text, **_times(segment), "kind": segment.kind}


def segment_line(segment: TranscriptSegment) -> dict[str, object]:
    """A segment of a stream, which carries its own words."""
    return {**segment_record(segment), "words": list(map(word_record, segment.words))}


def word_record(word: TranscriptWord) -> dict[str, object]:
    return {"word": word.word, **_times(word), "probability": round(word.probability, 3)}


def _times(timed: TranscriptSegment | TranscriptWord) -> dict[str, float]:
    return {"start": round(timed.start, 3), "end": round(timed.end, 3)}


def _subtitles(segments: Iterable[TranscriptSegment], format: str) -> Iterator[str]:
    from sonant.subtitles import WordCaption, cues

    def captions() -> Iterator[WordCaption]:
        for segment, following in pairwise(chain(segments, [None])):
            assert segment
            if not segment.words:
                yield WordCaption(f" {segment.text}", segment.start, segment.end, ends_sentence=True)
            stops = not (following and following.words) or bool(_ENDS_SENTENCE.search(segment.text))
            for word in segment.words:
                yield WordCaption(f" {word.word}", word.start, word.end, stops and word is segment.words[-1])

    return cues(captions(), format)


def _json_pieces(
    segments: Iterable[TranscriptSegment], summary: Callable[[], Mapping[str, object]]
) -> Iterator[str]:
    """One line. Its three long fields grow side by side, so each waits in a temporary file."""
    with _spool() as text, _spool() as spans, _spool() as words:
        has_words = False
        for number, segment in enumerate(segments):
            text.write(" " * bool(number) + _json(segment.text)[1:-1])
            spans.write(", " * bool(number) + _json(segment_record(segment)))
            if segment.words:
                words.write(", " * has_words + _json(list(map(word_record, segment.words)))[1:-1])
                has_words = True
            yield ""
        yield _json(summary())[:-1]
        for opening, file in [(', "text": "', text), ('", "segments": [', spans), ('], "words": [', words)]:
            yield opening
            file.seek(0)
            yield from iter(partial(file.read, _BLOCK_CHARACTERS), "")
        yield "]}\n"


def _spool() -> SpooledTemporaryFile[str]:
    return SpooledTemporaryFile(_IN_MEMORY_BYTES, "w+", encoding="ascii")
