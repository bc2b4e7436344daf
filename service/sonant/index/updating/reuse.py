"""Giving files the rows of identical ones."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import pyarrow as pa

from sonant.index.stored import parts
from sonant.index.stored.identity import Identity


def copied_rows(files: Iterable[Identity], sources: Mapping[str, Path]) -> Iterator[pa.Table]:
    """The files' rows, in batches of whole files. `sources` names a part that holds each digest."""
    by_source: dict[Path, list[Identity]] = {}
    for file in files:
        by_source.setdefault(sources[file.digest], []).append(file)
    for source, wanting in by_source.items():
        rows = parts.read(source).rows
        places = _places(rows)
        taken: list[int] = []
        owners: list[Identity] = []
        for file in wanting:
            taken += places[file.digest]
            owners += [file] * len(places[file.digest])
            if len(taken) >= parts.PART_ROWS or file is wanting[-1]:
                yield parts.assigned(rows.take(taken), owners)
                taken, owners = [], []


def _places(rows: pa.Table) -> dict[str, list[int]]:
    """For each digest, the rows of the first file that has it."""
    first_paths: dict[str, str] = {}
    places: dict[str, list[int]] = {}
    for row, (digest, path) in enumerate(
        zip(rows["digest"].to_pylist(), rows["path"].to_pylist(), strict=True)
    ):
        if first_paths.setdefault(digest, path) == path:
            places.setdefault(digest, []).append(row)
    return places
