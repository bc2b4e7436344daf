"""Adding what is said in indexed files. Their vectors tell where that is worth the work of transcribing."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from sonant.audio import Samples, decode
from sonant.index.calibration import calibration
from sonant.index.results import ProgressBar
from sonant.index.stored.files import LibraryFile, Sentence, SpokenWord, grouped
from sonant.index.stored.snapshot import Snapshot
from sonant.index.updating.embedding import FileResult, is_unchanged

if TYPE_CHECKING:
    from sonant.transcription import Transcriber

_MARGIN_SECONDS = 3  # a sentence may begin or end in a window that sounds like something else

Spans: TypeAlias = Mapping[str, Sequence[tuple[float, float]]]
"""For each path, the start and end of the windows that may hold speech."""


class Spoken(NamedTuple):
    """A file's sentences, or else the reason why they are not known."""

    file: LibraryFile
    sentences: list[Sentence] | None
    reason: str = ""


TranscribeFiles: TypeAlias = Callable[[Sequence[LibraryFile], Spans], Generator[Spoken, None, None]]


def add_speech(
    folder: Path,
    snapshot: Snapshot,
    files: Sequence[LibraryFile],
    transcribe: TranscribeFiles,
    progress: ProgressBar,
    on_error: Callable[[str, str], None],
) -> int:
    """Store the sentences of these files. Returns how many had to be transcribed."""
    from sonant.index.stored.parts import Content
    from sonant.index.stored.writer import Writer

    may_be_speech, count = calibration(snapshot.config.model).may_be_speech, 0
    known: dict[str, list[Sentence]] = {}  # by digest
    waiting: dict[str, list[tuple[LibraryFile, Content]]] = {}

    def store(digest: str, sentences: list[Sentence]) -> None:
        known[digest] = sentences
        for file, content in waiting.pop(digest):
            writer.put(file, content._replace(speech=sentences), replacing=file)
            advance(1)

    with Writer(folder, snapshot) as writer, progress(len(files)) as advance:
        for held in grouped(files, lambda file: file.part).values():
            waiting.clear()
            for file, content in writer.own_contents(held):
                waiting.setdefault(file.digest, []).append((file, content))
            spans = {}
            for digest, ((first, content), *_) in list(waiting.items()):
                if digest not in known and (chosen := may_be_speech(content.vectors)).any():
                    spans[first.path] = np.column_stack([content.start, content.end])[chosen].tolist()
                else:
                    store(digest, known.get(digest, []))
            if not spans:
                continue
            writer.save()  # the model may take long to load
            with closing(transcribe([file for file in held if file.path in spans], spans)) as outcomes:
                for file, sentences, reason in outcomes:
                    if sentences is None:
                        on_error(file.path, reason)
                    else:
                        store(file.digest, sentences)
                        count += 1
    return count


def transcribe_files(
    transcriber: "Transcriber", files: Sequence[LibraryFile], spans: Spans
) -> Generator[Spoken, None, None]:
    from sonant.transcription.cutting import SAMPLE_RATE

    sources = ((_only(file.path, spans[file.path], SAMPLE_RATE), SAMPLE_RATE) for file in files)
    with closing(transcriber.transcription().batch_job(sources).items()) as outcomes:
        for file, outcome in zip(files, outcomes, strict=True):
            if outcome.result is None or not is_unchanged(file):
                yield Spoken(file, None, str(outcome.error or FileResult(file).error))
                continue
            sentences = [
                [SpokenWord(word=each.word, start=each.start, end=each.end) for each in segment.words]
                for segment in outcome.result.segments
            ]
            yield Spoken(file, list(filter(None, sentences)))


def _only(path: str, spans: Sequence[tuple[float, float]], rate: int) -> Iterator[Samples]:
    """A file's sound with silence outside some spans. The transcriber spends nothing on silence."""
    starts, ends = ((np.array(spans) + np.array([-_MARGIN_SECONDS, _MARGIN_SECONDS])) * rate).astype(int).T
    position = 0
    with closing(decode(path, rate)) as blocks:
        for block in filter(len, blocks):
            kept = np.zeros_like(block)
            touching = slice(ends.searchsorted(position), starts.searchsorted(position + len(block)))
            for start, end in zip(starts[touching] - position, ends[touching] - position, strict=True):
                kept[max(start, 0) : end] = block[max(start, 0) : end]
            position += len(block)
            yield kept
