"""Reading the sound of a hit from its file."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from sonant import limits
from sonant.audio import Samples, decode
from sonant.errors import InvalidInput, LimitExceeded, NotFound
from sonant.index.stored.files import Stamp
from sonant.index.stored.snapshot import Snapshot
from sonant.sound.windows import SAMPLE_RATE


def read_excerpt(snapshot: Snapshot, path: str, start: float, end: float) -> Samples:
    with (
        open_indexed(snapshot, path, start, end) as (file, seeks),
        closing(decode(file, SAMPLE_RATE, start=start, seeks=seeks)) as blocks,
    ):
        return _first_samples(blocks, round((end - start) * SAMPLE_RATE))


def _first_samples(blocks: Iterable[Samples], wanted: int) -> Samples:
    pieces = []
    for block in blocks:
        pieces.append(block[:wanted])
        wanted -= len(pieces[-1])
        if wanted == 0:
            break
    return np.concatenate(pieces)


@contextmanager
def open_indexed(snapshot: Snapshot, path: str, start: float, end: float) -> Iterator[tuple[IO[bytes], bool]]:
    """A file that is still as it was indexed, and whether a decoder may seek in it."""
    if not 0 <= start < end or start > limits.MAX_AUDIO_SECONDS:
        raise InvalidInput("start must be a time within the file, and end must come after it.")
    if end - start > limits.MAX_EXCERPT_SECONDS + 1e-6:
        raise LimitExceeded(f"An excerpt is limited to {limits.MAX_EXCERPT_SECONDS} s. Ask for less.")
    segment = next((each for each in snapshot.segments if each.find(path)), None)
    if segment is None:
        raise NotFound("That file is not in the index. Give a hit's path exactly as it came.")
    (indexed,) = segment.files(segment.find(path))
    changed = NotFound("That file has changed or gone since it was indexed. Update the index.")
    if not Path(path).is_file() or not os.access(path, os.R_OK):
        raise changed
    with Path(path).open("rb") as file:
        # The stamp is the open file's, so that no other can be swapped in.
        if not indexed.stamp.resembles(Stamp.of(os.fstat(file.fileno()))):
            raise changed
        # A seek would pass over the damage, and so arrive at a later time.
        yield file, not segment["lost_seconds"][segment.find(path)].item() > 0
