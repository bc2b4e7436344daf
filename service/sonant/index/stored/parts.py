"""The Parquet files of an index: a row per window."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sonant.errors import InvalidInput
from sonant.files.atomic import atomic_write
from sonant.index.stored.identity import COARSEST_CLOCK_NS, Identity
from sonant.index.stored.recipe import FORMAT_VERSION, Recipe
from sonant.sound.results import DIMENSIONS, Embedding, Vector

SCHEMA = pa.schema(
    {
        "path": pa.string(),
        "start": pa.float64(),
        "end": pa.float64(),
        "embedding": pa.list_(pa.float32(), DIMENSIONS),
        "size": pa.int64(),
        "mtime_ns": pa.int64(),
        "ctime_ns": pa.int64(),
        "digest": pa.string(),
        "lost_seconds": pa.float64(),
    }
)
_SINCE_FORMAT_2 = ("ctime_ns", "digest", "lost_seconds")

# The newest part is rewritten at each save until it is this full, so that frequent saves leave few files.
PART_ROWS = 4096


class Part(NamedTuple):
    rows: pa.Table
    recipe: Recipe
    format: int


def rows_of(file: Identity, clip: Embedding) -> pa.Table:
    count = len(clip.windows)
    numbers = np.concatenate([window.embedding for window in clip.windows])
    columns = {
        "start": [window.start for window in clip.windows],
        "end": [window.end for window in clip.windows],
        "embedding": pa.FixedSizeListArray.from_arrays(numbers, DIMENSIONS),
        "lost_seconds": [clip.lost_seconds] * count,
        **{name: [value] * count for name, value in file._asdict().items()},
    }
    return pa.table(columns, schema=SCHEMA)


def vectors_of(rows: pa.Table) -> Vector:
    numbers: Vector = rows["embedding"].combine_chunks().flatten().to_numpy()
    return numbers.reshape(-1, DIMENSIONS)


def only(rows: pa.Table, paths: Collection[str]) -> pa.Table:
    return rows.filter(pc.is_in(rows["path"], pa.array(paths, pa.string())))


def without(rows: pa.Table, paths: Collection[str]) -> pa.Table:
    return rows.filter(pc.invert(pc.is_in(rows["path"], pa.array(paths, pa.string()))))


def assigned(rows: pa.Table, files: Sequence[Identity]) -> pa.Table:
    """The same windows as those of other files: one for each row."""
    columns = {name: rows[name] for name in SCHEMA.names}
    columns |= {name: [getattr(file, name) for file in files] for name in Identity._fields}
    columns["digest"] = [file.digest or None for file in files]
    return pa.table(columns, schema=SCHEMA)


def reassigned(rows: pa.Table, by_path: Mapping[str, Identity]) -> pa.Table:
    """The rows, with those of some paths given to other files."""
    held = zip(*(rows[name].to_pylist() for name in Identity._fields), strict=True)
    return assigned(rows, [by_path.get(file[0]) or Identity(*file) for file in held])


def write(part: Path, rows: pa.Table, recipe: Recipe) -> None:
    """Replace a part in one step."""
    metadata = {
        "sonant.format_version": str(FORMAT_VERSION),
        "sonant.model": recipe.model,
        "sonant.hop": str(recipe.hop),
    }
    before_ns = part.stat().st_mtime_ns if part.exists() else 0
    with atomic_write(part) as file:
        pq.write_table(
            rows.replace_schema_metadata(metadata),
            file,
            use_dictionary=[*Identity._fields, "lost_seconds"],
            compression="none",  # vectors do not shrink
            write_statistics=["path", "start", "end"],
            write_page_checksum=True,
        )
        file.flush()
        if os.fstat(file.fileno()).st_mtime_ns <= before_ns:  # the search copy knows a change by its time
            os.utime(file.fileno(), ns=(before_ns + COARSEST_CLOCK_NS,) * 2)


def read(part: Path, columns: Sequence[str] = SCHEMA.names) -> Part:
    """A part of any format up to ours, with our columns. Those that its format lacks are null."""
    try:
        with part.open("rb") as file:
            parquet = pq.ParquetFile(file, page_checksum_verification=True)
            metadata = parquet.schema_arrow.metadata or {}
            version = _format(part, metadata)
            recipe = Recipe(metadata[b"sonant.model"].decode(), float(metadata[b"sonant.hop"]))
            stored = [name for name in columns if version >= 2 or name not in _SINCE_FORMAT_2]
            rows = parquet.read(stored, use_threads=False)
        arrays = [rows[name] if name in stored else pa.nulls(len(rows)) for name in columns]
        return Part(pa.table(arrays, schema=pa.schema(map(SCHEMA.field, columns))), recipe, version)
    except (pa.ArrowException, OSError, KeyError, ValueError) as error:
        if isinstance(error, OSError) and error.errno:  # pyarrow reports damage as an OSError with no number
            raise
        raise InvalidInput(
            f"{part.name} in the index is damaged. Delete it and index again: only its files are redone."
        ) from error


def _format(part: Path, metadata: dict[bytes, bytes]) -> int:
    version = metadata.get(b"sonant.format_version")
    if version is None:
        raise InvalidInput(f"{part.name} was not written by Sonant. An index needs a folder of its own.")
    if int(version) > FORMAT_VERSION:
        raise InvalidInput(
            f"The index has format version {int(version)}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade Sonant."
        )
    return int(version)
