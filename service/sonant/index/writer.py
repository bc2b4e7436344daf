"""Changing an index so that a kill at any moment loses no stored row and doubles none.

All the rows of a file are in one part, a part is only ever replaced whole, and a file's old rows go before
its new ones come. So the parts themselves are the record of what is done: there is no journal to repair.
"""

import itertools
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock, Timeout

from sonant.errors import InvalidInput, Unavailable
from sonant.index import parts
from sonant.index.layout import WRITER_LOCK, Stamp, check_model, part_paths, remove_drafts
from sonant.sound.windows import WINDOW_SECONDS

# The newest part is rewritten at each save until it is this full, so that frequent saves leave few files.
PART_ROWS = 4096
SAVE_SECONDS = 3.0


class Writer:
    def __init__(self, folder: Path, model: str, hop: float | None) -> None:
        self._folder = folder
        self.stamps: dict[str, Stamp] = {}
        """The files that the index held when it was opened."""
        self._homes: dict[str, Path] = {}
        self._row_counts: dict[Path, int] = {}
        self._unsaved: list[pa.Table] = []
        self._saved_at = time.monotonic()
        self.recipe = parts.Recipe(model, WINDOW_SECONDS if hop is None else hop)

        paths = part_paths(folder)
        for part, (recipe, rows) in zip(paths, parts.read_all(paths, ["path", *Stamp._fields]), strict=True):
            check_model(recipe.model, model)
            if hop not in (None, recipe.hop):
                raise InvalidInput(
                    f"The index has a hop of {recipe.hop:g} s. For another, build a new index."
                )
            self.recipe = recipe
            self._row_counts[part] = len(rows)
            for path, size, mtime_ns in zip(*rows.to_pydict().values(), strict=True):
                self.stamps[path] = Stamp(size, mtime_ns)
                self._homes[path] = part
        if not paths:
            self._write(self._open_part(), parts.SCHEMA.empty_table())

    def remove(self, paths: Iterable[str]) -> None:
        doomed: dict[Path, list[str]] = {}
        for path in paths:
            doomed.setdefault(self._homes.pop(path), []).append(path)
        for part, names in doomed.items():
            self._write(part, parts.read(part)[1].filter(~pc.field("path").isin(names)))

    def add(self, rows: pa.Table) -> None:
        """Add all the rows of a file that is not in the index."""
        self._unsaved.append(rows)
        if time.monotonic() - self._saved_at > SAVE_SECONDS or len(self._unsaved) >= PART_ROWS:
            self.save()

    def save(self) -> None:
        # Taken first: were a save interrupted just after its rename, another would double the rows.
        unsaved, self._unsaved = self._unsaved, []
        if unsaved:
            part = self._open_part()
            earlier = [parts.read(part)[1]] if part in self._row_counts else []
            self._write(part, pa.concat_tables([*earlier, *unsaved]).combine_chunks())
        self._saved_at = time.monotonic()

    def _open_part(self) -> Path:
        names = (self._folder / f"part-{number:05}.parquet" for number in itertools.count())
        return next(part for part in names if self._row_counts.get(part, 0) < PART_ROWS)

    def _write(self, part: Path, rows: pa.Table) -> None:
        parts.write(part, rows, self.recipe)
        self._row_counts[part] = len(rows)


@contextmanager
def writing(folder: Path, model: str, hop: float | None) -> Iterator[Writer]:
    """The index's only writer. What was added is saved however the block ends."""
    if folder.exists() and not part_paths(folder) and (folder.is_file() or any(folder.glob("[!._]*"))):
        raise InvalidInput(f"{folder} exists and is not an index. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / WRITER_LOCK).acquire(blocking=False)
    except Timeout:
        raise Unavailable("Another process is writing this index. Wait for it to end.") from None
    with lock:
        writer = Writer(folder, model, hop)
        remove_drafts(folder)
        try:
            yield writer
        finally:
            writer.save()
