"""Which files a search may find."""

import math
import os
import unicodedata
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sonant.errors import InvalidInput
from sonant.index.stored.segment import Segment
from sonant.index.stored.snapshot import Snapshot

_MAX_PATH_CHARACTERS = 4096


class Filters:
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
        self._folder = _locate(snapshot, os.fspath(under)) if under else None
        self.pass_all = self._folder is None and min_duration is None and max_duration is None

    def passing(self, segment: Segment) -> NDArray[np.bool_]:
        """For each of a segment's files."""
        passing = np.zeros(segment.entry.files, bool)
        files = slice(None) if self._folder is None else segment.under(self._folder)
        durations = segment["duration"][files]
        passing[files] = (self._shortest <= durations) & (durations <= self._longest)
        return passing


def _locate(snapshot: Snapshot, under: str) -> str:
    """A folder as the index spells it. A relative one starts here, or else at the top of the library."""
    if "\0" in under or len(under) > _MAX_PATH_CHARACTERS or under != under.encode(errors="replace").decode():
        raise InvalidInput("That cannot be the path of a folder. Give it as it stands in a hit's path.")
    top = Path(snapshot.folder or "/")
    # As written comes first, since the drive may be unplugged and its links with it.
    readings = [os.path.normpath(Path.cwd() / under), os.path.realpath(under), os.path.normpath(top / under)]
    readings += [unicodedata.normalize(form, path) for path in readings for form in ("NFC", "NFD")]
    known = (path for path in readings if any(len(segment.under(path)) for segment in snapshot.segments))
    return next(known, readings[0])
