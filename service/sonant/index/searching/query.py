"""What is searched for: words, examples or both, as one vector, and which files may be found."""

import math
import os
import unicodedata
from collections.abc import Generator, Sequence
from contextlib import closing
from numbers import Real
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sonant import limits
from sonant.audio import Source
from sonant.errors import InvalidInput, LimitExceeded, SonantError
from sonant.index.stored.segment import Segment
from sonant.index.stored.snapshot import Snapshot
from sonant.jobs import Job, Step
from sonant.sound import Embedder, Embedding
from sonant.sound.captions import tidy
from sonant.sound.results import DIMENSIONS, Vector, unit

Examples: TypeAlias = Source | Sequence[Source]

_MAX_PATH_CHARACTERS = 4096


def query_job(
    embedder: Embedder, text: str | None, like: Examples | None, channel: int | None
) -> Job[Embedding, Vector]:
    """Its items are the examples' embeddings, and its result is the query's vector."""
    text, examples = text or "", _listed(like)
    if len(text) <= limits.MAX_CAPTION_CHARACTERS:  # a longer one is slow to tidy, and is refused anyway
        text = tidy(text)
    if not text and not examples:
        raise InvalidInput("The query is empty. Describe a sound in a few words, or give an example file.")
    if len(examples) > limits.MAX_SEARCH_EXAMPLES:
        raise LimitExceeded(
            f"There are {len(examples):,} examples and the limit is {limits.MAX_SEARCH_EXAMPLES}."
        )
    words = [embedder.text_job([text])] if text else []
    sounds = [embedder.embedding(channel=channel).stream_job(example) for example in examples]

    def work() -> Generator[Step[Embedding], None, Vector]:
        halves = [vector for job in words for vector in job.items()]
        for number, (example, job) in enumerate(zip(examples, sounds, strict=True), 1):
            try:
                with closing(job.steps()) as steps:
                    yield from (Step((), step.position) for step in steps)
            except SonantError as error:
                name = os.fspath(example) if isinstance(example, str | os.PathLike) else f"Example {number}"
                raise type(error)(f"{name}: {error}") from error
            yield Step((job.result(),))
        if sounds:  # together they weigh as much as the words
            halves.append(unit(np.sum([job.result().embedding for job in sounds], axis=0)))
        return unit(np.sum(halves, axis=0))

    return Job({model for job in (*words, *sounds) for model in job.models}, work())


def _listed(like: Examples | None) -> list[Source]:
    is_recording = isinstance(like, tuple) and len(like) == 2 and isinstance(like[1], Real)
    if isinstance(like, list | tuple) and not is_recording:
        return cast(list[Source], list(like))
    return [] if like is None else [cast(Source, like)]


def checked_vector(vector: ArrayLike) -> Vector:
    query = np.asarray(vector, np.float32)
    if query.shape != (DIMENSIONS,) or not np.isfinite(query).all() or not query.any():
        raise InvalidInput(f"The query must be {DIMENSIONS} finite numbers, not all zero.")
    return unit(query)


def check_limit(limit: int) -> None:
    if not 1 <= limit <= limits.MAX_HITS:
        raise InvalidInput(f"The limit must be from 1 to {limits.MAX_HITS}, not {limit}.")


class Filters:
    """Which files a search may find."""

    def __init__(
        self,
        snapshot: Snapshot,
        under: str | os.PathLike[str] | None = None,
        min_duration: float | None = None,
        max_duration: float | None = None,
    ) -> None:
        self._shortest = 0 if min_duration is None else min_duration
        self._longest = math.inf if max_duration is None else max_duration
        if not 0 <= self._shortest <= self._longest:
            raise InvalidInput(
                "Durations are seconds from 0 up, and the minimum cannot be above the maximum."
            )
        self._folder = locate(snapshot, os.fspath(under), snapshot.folder or "/") if under else None
        self.pass_all = not under and min_duration is None and max_duration is None

    def passing(self, segment: Segment) -> NDArray[np.bool_]:
        """Whether each of a segment's files passes."""
        passing = np.zeros(segment.entry.files, bool)
        files = slice(None) if self._folder is None else segment.under(self._folder)
        durations = segment["duration"][files]
        passing[files] = (self._shortest <= durations) & (durations <= self._longest)
        return passing


def locate(snapshot: Snapshot, folder: str, *other_starts: str) -> str:
    """A folder as the index spells it. A relative one starts in the working folder, or else at the others."""
    is_text = folder == folder.encode(errors="replace").decode()
    if "\0" in folder or len(folder) > _MAX_PATH_CHARACTERS or not is_text:
        raise InvalidInput("That cannot be the path of a folder. Give it as it stands in a hit's path.")
    # As written comes first, since the drive may be unplugged and its links with it.
    spellings = [os.path.normpath(Path.cwd() / folder), os.path.realpath(folder)]
    spellings += [os.path.normpath(Path(start, folder)) for start in other_starts]
    spellings += [unicodedata.normalize(form, path) for path in spellings for form in ("NFC", "NFD")]
    known = (path for path in spellings if any(len(segment.under(path)) for segment in snapshot.segments))
    return next(known, spellings[0])
