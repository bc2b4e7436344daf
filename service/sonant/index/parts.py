"""The Parquet files of an index: a row per window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sonant.errors import InvalidInput
from sonant.files import atomic_write
from sonant.index.layout import FORMAT_VERSION, Stamp, check_model
from sonant.sound.results import DIMENSIONS, Vector, Window

SCHEMA = pa.schema(
    {
        "path": pa.string(),
        "start": pa.float64(),
        "end": pa.float64(),
        "embedding": pa.list_(pa.float32(), DIMENSIONS),
        "size": pa.int64(),
        "mtime_ns": pa.int64(),
    }
)


@dataclass(frozen=True)
class Recipe:
    """How a part's vectors were made. It is kept in the Parquet metadata."""

    model: str
    hop: float


def rows_of(path: str, stamp: Stamp, windows: Sequence[Window]) -> pa.Table:
    count = len(windows)
    numbers = np.concatenate([window.embedding for window in windows])
    columns = [
        [path] * count,
        [window.start for window in windows],
        [window.end for window in windows],
        pa.FixedSizeListArray.from_arrays(numbers, DIMENSIONS),
        [stamp.size] * count,
        [stamp.mtime_ns] * count,
    ]
    return pa.table(columns, schema=SCHEMA)


def vectors_of(rows: pa.Table) -> Vector:
    numbers: Vector = rows["embedding"].combine_chunks().flatten().to_numpy()
    return numbers.reshape(-1, DIMENSIONS)


def write(part: Path, rows: pa.Table, recipe: Recipe) -> None:
    """Replace a part in one step."""
    metadata = {
        "sonant.format_version": str(FORMAT_VERSION),
        "sonant.model": recipe.model,
        "sonant.hop": str(recipe.hop),
    }
    with atomic_write(part) as file:
        pq.write_table(
            rows.replace_schema_metadata(metadata),
            file,
            use_dictionary=["path"],
            compression="none",  # vectors do not shrink
            write_statistics=["path", "start", "end"],
            write_page_checksum=True,
        )


def read(part: Path, columns: list[str] = SCHEMA.names) -> tuple[Recipe, pa.Table]:
    try:
        with part.open("rb") as file:
            parquet = pq.ParquetFile(file, page_checksum_verification=True)
            recipe = _recipe(part, parquet.schema_arrow.metadata or {})
            rows = parquet.read(columns, use_threads=False)
        return recipe, rows.cast(pa.schema(SCHEMA.field(name) for name in columns))
    except (pa.ArrowException, OSError, KeyError, ValueError) as error:
        if isinstance(error, OSError) and error.errno:  # pyarrow reports damage as an OSError with no number
            raise
        raise InvalidInput(
            f"{part.name} in the index is damaged. Delete it and index again: only its files are redone."
        ) from error


def read_all(parts: list[Path], columns: list[str] = SCHEMA.names) -> Iterator[tuple[Recipe, pa.Table]]:
    """Each part in turn, making sure that one model made them all."""
    model = None
    for part in parts:
        recipe, rows = read(part, columns)
        model = model or recipe.model
        check_model(model, recipe.model)
        yield recipe, rows


def _recipe(part: Path, metadata: dict[bytes, bytes]) -> Recipe:
    version = metadata.get(b"sonant.format_version")
    if version is None:
        raise InvalidInput(f"{part.name} was not written by Sonant. An index needs a folder of its own.")
    if int(version) > FORMAT_VERSION:
        raise InvalidInput(
            f"The index has format version {int(version)}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade Sonant."
        )
    return Recipe(metadata[b"sonant.model"].decode(), float(metadata[b"sonant.hop"]))
