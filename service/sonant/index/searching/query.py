"""What is searched for: words, examples or both, and which files may be found."""

import math
import os
import unicodedata
from collections.abc import Generator, Sequence
from numbers import Real
from pathlib import Path
from typing import NamedTuple, TypeAlias, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sonant import limits
from sonant.audio import Source
from sonant.audio.channels import check_channel
from sonant.errors import InvalidInput, LimitExceeded
from sonant.index.results import Evidence
from sonant.index.searching.sound import Sound, hear
from sonant.index.searching.wording import Wording
from sonant.index.stored.snapshot import Snapshot
from sonant.jobs import Job, Step
from sonant.sound import Embedder
from sonant.sound.captions import tidy
from sonant.sound.encoder import AUDIO_MODEL, TEXT_MODEL
from sonant.sound.results import DIMENSIONS, Vector, unit

Examples: TypeAlias = Source | Sequence[Source]
Sources: TypeAlias = str | Sequence[str]

SOURCES: tuple[str, ...] = get_args(Evidence)

_MAX_PATH_CHARACTERS = 4096


class Query(NamedTuple):
    """A query has a sound, or a wording to look for in the sources `by`, or both."""

    sound: Sound | None
    wording: Wording | None = None
    by: frozenset[str] = frozenset()


def query_job(
    embedder: Embedder, text: str | None, like: Examples | None, channel: int | None, by: Sources | None
) -> Job[float, Query]:
    """Its items are the examples' lengths in seconds."""
    text, examples, sources = _checked_text(text or ""), _listed(like), _checked_sources(by)
    check_channel(channel)
    if not text and not examples:
        raise InvalidInput("The query is empty. Describe a sound in a few words, or give an example file.")
    if len(examples) > limits.MAX_SEARCH_EXAMPLES:
        raise LimitExceeded(
            f"There are {len(examples):,} examples and the limit is {limits.MAX_SEARCH_EXAMPLES}."
        )
    if examples and "sound" not in sources:
        raise InvalidInput("Examples are compared by sound. Search by sound too, or leave them out.")
    wording = Wording(text) if text else None
    description = wording.description if wording and "sound" in sources else ""

    def work() -> Generator[Step[float], None, Query]:
        wanted = (description and embedder.taught_scorer(text)) or description
        sound = (yield from hear(embedder, wanted, examples, channel)) if "sound" in sources else None
        return Query(sound, wording if sources != {"sound"} else None, sources)

    return Job([TEXT_MODEL] * bool(description) + [AUDIO_MODEL] * bool(examples), work()).paced()


def _checked_text(text: str) -> str:
    if len(text) > limits.MAX_CAPTION_CHARACTERS:
        raise LimitExceeded(f"The text is over the limit of {limits.MAX_CAPTION_CHARACTERS:,} characters.")
    if text != text.encode(errors="replace").decode():
        raise InvalidInput("The text is not valid Unicode. Send it as UTF-8.")
    return tidy(text)


def _checked_sources(by: Sources | None) -> frozenset[str]:
    given = [by] if isinstance(by, str) else by or SOURCES
    sources = frozenset(name.strip().lower() for each in given for name in each.split(","))
    if unknown := sorted(sources.difference(SOURCES)):
        raise InvalidInput(f"A search cannot be by {unknown[0]!r}. Choose from {', '.join(SOURCES)}.")
    return sources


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


def passing_files(
    snapshot: Snapshot,
    under: str | os.PathLike[str] | None = None,
    min_duration: float | None = None,
    max_duration: float | None = None,
) -> NDArray[np.bool_]:
    """For each file, whether a search may find it."""
    shortest = 0 if min_duration is None else min_duration
    longest = math.inf if max_duration is None else max_duration
    if not 0 <= shortest <= longest:
        raise InvalidInput("Durations are seconds from 0 up, and the minimum cannot be above the maximum.")
    durations = snapshot.column("duration")
    passing = np.full(len(durations), not under)
    if under:
        folder = locate(snapshot, os.fspath(under), snapshot.folder or "/")
        for segment, first in zip(snapshot.segments, snapshot.first_files, strict=False):
            passing[first + segment.under(folder)] = True
    passing &= (shortest <= durations) & (durations <= longest)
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
