"""The Parquet files of an index. A file's content is a row per window, each with the file's path."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from sonant.errors import InvalidInput
from sonant.files.atomic import atomic_write
from sonant.index.stored.files import COARSEST_CLOCK_NS, LibraryFile, Sentence, Stamp
from sonant.index.stored.folder import FORMAT_VERSION, EmbeddingConfig
from sonant.sound.results import DIMENSIONS, Embedding, Vector

_WORD = pa.struct({"word": pa.string(), "start": pa.float64(), "end": pa.float64()})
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
        "tags": pa.string(),
        "speech": pa.list_(pa.list_(_WORD)),
    }
)
_FILE_COLUMNS = ["path", *Stamp._fields, "digest", "lost_seconds", "tags"]
_OPTIONAL_COLUMNS = {"ctime_ns", "digest", "lost_seconds", "tags", "speech"}  # older formats lack them

# The newest part is rewritten at each save until it is this full, so that frequent saves leave few files.
PART_ROWS = 4096


class Content(NamedTuple):
    """All that an index derives from a file's bytes. Files with the same digest have the same content."""

    start: NDArray[np.float64]
    end: NDArray[np.float64]
    vectors: Vector
    lost_seconds: float | None
    tags: str | None = None
    """Their values, one on each line. None until they have been read."""
    speech: list[Sentence] | None = None
    """None until the file has been listened to for words."""

    @classmethod
    def of(cls, clip: Embedding, tags: str | None) -> Self:
        start, end, vectors = zip(
            *((each.start, each.end, each.embedding) for each in clip.windows), strict=True
        )
        return cls(np.array(start, float), np.array(end, float), np.array(vectors), clip.lost_seconds, tags)


class ParquetPart(NamedTuple):
    rows: pa.Table
    config: EmbeddingConfig
    format: int


def pack(files: Sequence[tuple[LibraryFile, Content]]) -> pa.Table:
    """The rows of some files."""
    if not files:
        return SCHEMA.empty_table()
    start, end, vectors, *_ = zip(*(content for _, content in files), strict=True)
    facts = ((file.path, *file.stamp, file.digest or None, own.lost_seconds, own.tags) for file, own in files)
    owners = pa.array(np.repeat(np.arange(len(files)), list(map(len, start))))
    columns = {
        name: pa.array(values, SCHEMA.field(name).type).take(owners)
        for name, values in zip(_FILE_COLUMNS, zip(*facts, strict=True), strict=True)
    }
    columns["embedding"] = pa.FixedSizeListArray.from_arrays(np.concatenate(vectors).ravel(), DIMENSIONS)
    speech = [window for _, content in files for window in _by_window(content)]
    columns["speech"] = pa.array(speech, SCHEMA.field("speech").type)
    return pa.table(columns | {"start": np.concatenate(start), "end": np.concatenate(end)}, schema=SCHEMA)


def _by_window(content: Content) -> Sequence[list[Sentence] | None]:
    """Each sentence goes in the row of the last window that starts before it."""
    if content.speech is None:
        return [None] * len(content.start)
    windows: list[list[Sentence]] = [[] for _ in content.start]
    for sentence in content.speech:
        windows[max(int(content.start.searchsorted(sentence[0]["start"], "right")) - 1, 0)].append(sentence)
    return windows


def unpack(rows: pa.Table) -> Iterator[tuple[LibraryFile, Content]]:
    """The files that some rows are of, each with its content."""
    start, end, vectors, files = by_file(rows)
    columns = (files[name].to_pylist() for name in [*_FILE_COLUMNS, "speech", "first_row", "windows"])
    for path, size, mtime_ns, ctime_ns, digest, *rest, first, count in zip(*columns, strict=True):
        own = slice(first, first + count)
        file = LibraryFile(path, Stamp(size, mtime_ns, ctime_ns), digest or "")
        yield file, Content(start[own], end[own], vectors[own], *rest)


def by_file(rows: pa.Table) -> tuple[NDArray[np.float64], NDArray[np.float64], Vector, pa.Table]:
    """The starts, ends and vectors, sorted by path and time, and a table that has one row for each file."""
    rows = rows.sort_by([("path", "ascending"), ("start", "ascending")])
    windows = rows["path"].value_counts().field("counts").to_numpy()
    firsts = windows.cumsum() - windows
    files = rows.select(_FILE_COLUMNS).take(firsts)
    files = files.append_column("first_row", pa.array(firsts)).append_column("windows", pa.array(windows))
    speech = rows["speech"].combine_chunks()
    ends = speech.offsets.take(np.append(firsts, len(rows)))
    joined = pa.ListArray.from_arrays(ends, speech.values, mask=speech.is_null().take(firsts))
    files = files.append_column("speech", joined)
    vectors = pc.list_flatten(rows["embedding"]).to_numpy().reshape(-1, DIMENSIONS)
    return rows["start"].to_numpy(), rows["end"].to_numpy(), vectors, files


def only(rows: pa.Table, column: str, values: Collection[str]) -> pa.Table:
    return rows.filter(pc.is_in(rows[column], pa.array(values, pa.string())))


def without(rows: pa.Table, paths: Collection[str]) -> pa.Table:
    return rows.filter(pc.invert(pc.is_in(rows["path"], pa.array(paths, pa.string()))))


def write(part: Path, rows: pa.Table, config: EmbeddingConfig) -> None:
    """Replace a part in one step."""
    metadata = {
        "sonant.format_version": str(FORMAT_VERSION),
        "sonant.model": config.model,
        "sonant.hop": str(config.hop),
    }
    before_ns = part.stat().st_mtime_ns if part.exists() else 0
    with atomic_write(part) as file:
        pq.write_table(
            rows.combine_chunks().replace_schema_metadata(metadata),
            file,
            use_dictionary=_FILE_COLUMNS,
            compression="none",  # vectors do not shrink
            write_statistics=["path", "start", "end"],
            write_page_checksum=True,
        )
        file.flush()
        if os.fstat(file.fileno()).st_mtime_ns <= before_ns:  # the search copy knows a change by its time
            os.utime(file.fileno(), ns=(before_ns + COARSEST_CLOCK_NS,) * 2)


def read(part: Path, columns: Sequence[str] = SCHEMA.names) -> ParquetPart:
    try:
        with part.open("rb") as file:
            parquet = pq.ParquetFile(file, page_checksum_verification=True)
            schema = parquet.schema_arrow
            metadata = schema.metadata or {}
            version = _format(part, metadata)
            config = EmbeddingConfig(metadata[b"sonant.model"].decode(), float(metadata[b"sonant.hop"]))
            stored = [name for name in columns if name in schema.names or name not in _OPTIONAL_COLUMNS]
            rows = parquet.read(stored, use_threads=False)
        arrays = [
            rows[name] if name in stored else pa.nulls(len(rows), SCHEMA.field(name).type) for name in columns
        ]
        return ParquetPart(pa.table(arrays, schema=pa.schema(map(SCHEMA.field, columns))), config, version)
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
