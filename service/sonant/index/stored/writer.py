"""Finding stored content by its digest, and storing it under a path.

All the rows of a file are in one part, and a part is only ever replaced whole. A file that changes or moves
stays in its part, so one rename both ends its old rows and begins its new ones. A kill at any moment
therefore loses no stored row and doubles none, and leaves nothing to repair.
"""

import itertools
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

import pyarrow as pa

from sonant.index.stored import parts
from sonant.index.stored.files import LibraryFile, grouped
from sonant.index.stored.folder import RANDOM_NAME, REMOVED_PART, EmbeddingConfig
from sonant.index.stored.parts import Content
from sonant.index.stored.snapshot import Snapshot

SAVE_SECONDS = 3.0


def create(folder: Path, config: EmbeddingConfig) -> None:
    parts.write(folder / "part-00000.parquet", parts.pack([]), config)


class Writer:
    """Changes an index, for the holder of its lock. As a context, it saves however the block ends."""

    def __init__(self, folder: Path, snapshot: Snapshot) -> None:
        self._folder = folder
        self._snapshot = snapshot
        self._row_counts = Counter({each.entry.part: each.entry.rows for each in snapshot.segments})
        self._open_part = self._part_with_room()
        self._unsaved: dict[str, tuple[list[str], list[tuple[LibraryFile, Content]]]] = {}
        """For each part, the paths that it loses and the files that it gains."""
        self._unsaved_rows = 0
        self._saved_at = time.monotonic()
        self._leaving: set[str] = set()
        self._removed: dict[str, Path] = {}
        """For each digest that has left the index, the file that keeps its rows."""
        self.removed_sizes: set[int] = set()
        for source in folder.glob(REMOVED_PART.format(RANDOM_NAME)):
            rows, config, _ = parts.read(source, ["digest", "size"])
            if config == snapshot.config:
                self._removed |= dict.fromkeys(rows["digest"].unique().to_pylist(), source)
                self.removed_sizes.update(rows["size"].unique().to_pylist())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.save()

    def keep(self, files: Sequence[LibraryFile]) -> None:
        """Set aside the content of files that are about to lose their rows, in case it turns up again.

        A file that is missing may be deleted, or not copied yet, or moved to a folder that is indexed later.
        """
        self._leaving.update(file.path for file in files)
        distinct = {file.digest: file for file in files if file.digest}
        for source in {self._removed[digest] for digest in distinct.keys() & self._removed}:
            source.touch()  # its days count anew
        unkept = [file for file in distinct.values() if file.digest not in self._removed]
        for part, held in grouped(unkept, lambda file: file.part).items():
            rows = parts.only(parts.read(self._folder / part).rows, "path", [file.path for file in held])
            source = self._folder / REMOVED_PART.format(os.urandom(8).hex())
            source.parent.mkdir(exist_ok=True)
            parts.write(source, rows, self._snapshot.config)
            self._removed |= {file.digest: source for file in held}

    def contents(self, files: Sequence[LibraryFile]) -> Iterator[tuple[LibraryFile, Content]]:
        """Each of the files whose digest the index holds or has set aside, with that content."""
        twins = self._snapshot.with_digests({file.digest for file in files})
        paths = {part: self._folder / part for part in self._row_counts}
        sources = self._removed | {
            twin.digest: paths[twin.part] for twin in twins if twin.path not in self._leaving
        }
        known = [file for file in files if file.digest in sources]
        for source, wanting in grouped(known, lambda file: sources[file.digest]).items():
            rows = parts.only(parts.read(source).rows, "digest", [file.digest for file in wanting])
            by_digest = {file.digest: content for file, content in parts.unpack(rows)}
            yield from ((file, by_digest[file.digest]) for file in wanting)

    def own_contents(self, files: Iterable[LibraryFile]) -> Iterator[tuple[LibraryFile, Content]]:
        """Indexed files with their content, part by part, so that replacing them writes each part once."""
        for part, held in grouped(files, lambda file: file.part).items():
            rows = parts.only(parts.read(self._folder / part).rows, "path", [file.path for file in held])
            by_path = {file.path: content for file, content in parts.unpack(rows)}
            yield from ((file, by_path[file.path]) for file in held)

    def put(self, file: LibraryFile, content: Content, replacing: LibraryFile | None = None) -> None:
        """Store a file's rows, in place of those of an indexed file if one is given."""
        if self._row_counts[self._open_part] >= parts.PART_ROWS:
            self._open_part = self._part_with_room()
        part = replacing.part if replacing else self._open_part
        if self._unsaved_rows >= parts.PART_ROWS and part not in self._unsaved:
            self.save()
        lost, gained = self._unsaved.setdefault(part, ([], []))
        lost.append((replacing or file).path)
        gained.append((file, content))
        self._row_counts[part] += len(content.start) - (replacing.windows if replacing else 0)
        self._unsaved_rows += len(content.start)
        if time.monotonic() - self._saved_at > SAVE_SECONDS:
            self.save()

    def remove(self, files: Iterable[LibraryFile]) -> None:
        for file in files:
            self._unsaved.setdefault(file.part, ([], []))[0].append(file.path)

    def save(self) -> None:
        # Taken first: were a save interrupted just after its rename, another would double the rows.
        unsaved, self._unsaved, self._unsaved_rows = self._unsaved, {}, 0
        for name, (lost, gained) in unsaved.items():
            part = self._folder / name
            kept = [parts.without(parts.read(part).rows, lost)] if part.exists() else []
            parts.write(part, pa.concat_tables([*kept, parts.pack(gained)]), self._snapshot.config)
        self._saved_at = time.monotonic()

    def _part_with_room(self) -> str:
        names = (f"part-{number:05}.parquet" for number in itertools.count())
        return next(name for name in names if self._row_counts[name] < parts.PART_ROWS)
