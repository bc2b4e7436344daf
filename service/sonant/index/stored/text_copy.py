"""The names, tags and spoken words of an index in SQLite's full-text engine, FTS5.

It is derived from the search copy, a segment at a time. Each use first brings it in step with the caller's
snapshot, in the same transaction, so the two always agree.
"""

import itertools
import json
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from sonant.index.stored.files import Sentence
from sonant.index.stored.folder import TEXT_COPY
from sonant.index.stored.segment import Segment
from sonant.index.stored.snapshot import Snapshot
from sonant.index.stored.terms import as_spoken, endings, fold, name_terms, terms, whole_term, words_and_codes

T = TypeVar("T")

# The text is already split into terms, and the `ascii` tokenizer leaves those as they are.
_TABLES = {
    "segments": "TABLE segments (key TEXT PRIMARY KEY, slot INTEGER)",
    "names": "VIRTUAL TABLE names USING fts5(name, folders, tags, inside, codes, unsplit, whole, {})",
    "speech": "VIRTUAL TABLE speech USING fts5(words, {})",
}
_OPTIONS = "source UNINDEXED, tokenize=ascii, columnsize=0"
_BREAK = "¶"  # a term that no query has, so that no phrase runs from one text into the next
# A row's id is made of its segment's slot, its file's number there, and its sentence's number.
_FILE_SHIFT, _SLOT_SHIFT = 20, 40
_WAIT_SECONDS = 600
_MERGED_SHARE = 0.125  # after so large a change FTS5's trees are merged, for quicker look-ups
# A phrase may run on into the next sentence, since a transcript's full stops are guesses.
_RUN_ON_WORDS, _RUN_ON_SECONDS = 8, 2


class Text:
    """Queries, in FTS5's syntax. Files are numbered as in the snapshot's columns."""

    def __init__(self, database: sqlite3.Connection, snapshot: Snapshot, slots: list[int]) -> None:
        self._database, self._snapshot, self._slots = database, snapshot, slots
        self._firsts = np.zeros(max(slots) + 1, np.int64)
        self._firsts[slots] = snapshot.first_files[:-1]

    def named(self, expression: str) -> NDArray[np.int64]:
        """The files whose name, folders or tags match."""
        return self.files_of(self._rows("names", expression))

    def spoken(self, expression: str) -> NDArray[np.int64]:
        """The ids of the sentences that match, by file and time."""
        return self._rows("speech", expression)

    def files_of(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.asarray(self._firsts[rows >> _SLOT_SHIFT] + (rows % (1 << _SLOT_SHIFT) >> _FILE_SHIFT))

    def without_copies(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """Of the sentences of identical files, only those of one."""
        files = self.files_of(rows)
        distinct = np.unique(files)
        firsts = np.unique(self._snapshot.column("content")[distinct], return_index=True)[1]
        return rows[np.isin(files, distinct[firsts])]

    def first_of_file(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """For each sentence, the id of its file's first."""
        return rows >> _FILE_SHIFT << _FILE_SHIFT

    def sentence(self, row: int) -> tuple[Sentence, Sentence]:
        """A sentence, and the first words of the next if that follows at once."""
        own, following = json.loads(self._source("speech", row))
        return own, following

    def tags(self, file: int) -> list[str]:
        place, number = self._snapshot.place_of(file)
        return self._source("names", _row(self._slots[place], number)).splitlines()

    def _rows(self, table: str, expression: str) -> NDArray[np.int64]:
        # One string is several times quicker than a Python tuple for each row.
        query = f"SELECT group_concat(rowid) FROM {table} WHERE {table} MATCH ?"
        return np.fromstring(
            self._database.execute(query, [expression]).fetchone()[0] or "", np.int64, sep=","
        )

    def _source(self, table: str, row: int) -> str:
        return str(self._database.execute(f"SELECT source FROM {table} WHERE rowid = ?", [row]).fetchone()[0])


class TextCopy:
    def __init__(self, folder: Path) -> None:
        self._path = folder / TEXT_COPY
        self._private: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    def use(self, snapshot: Snapshot, work: Callable[[Text], T]) -> T:
        """Where the disk is read-only or full and the copy is out of date, this process makes its own."""
        for _ in range(0 if self._private else 2):
            may_write = os.access(self._path.parent, os.W_OK)
            address = f"{self._path.absolute().as_uri()}?mode={'rwc' if may_write else 'ro'}"
            try:
                with closing(
                    sqlite3.connect(address, _WAIT_SECONDS, isolation_level=None, uri=True)
                ) as stored:
                    return _use(stored, snapshot, work)
            except sqlite3.DatabaseError as error:
                if isinstance(error, sqlite3.OperationalError) or not may_write:
                    break
                self._path.unlink(missing_ok=True)  # it is damaged
        with self._lock:
            self._private = self._private or sqlite3.connect(
                "", isolation_level=None, check_same_thread=False
            )
            return _use(self._private, snapshot, work)


def _use(database: sqlite3.Connection, snapshot: Snapshot, work: Callable[[Text], T]) -> T:
    # The folders above the library's top are in every path, and say nothing about any file.
    above = (snapshot.folder or "/").rpartition("/")[0]
    keys = [
        f"{each.entry.part} {each.entry.mtime_ns} {each.entry.checksum} {above}" for each in snapshot.segments
    ]
    with database:
        database.execute("BEGIN")
        if (slots := _slots(database)).keys() != set(keys):
            database.execute("COMMIT")  # two readers that both went on to write would block each other
            database.execute("BEGIN IMMEDIATE")
            slots = _refresh(database, dict(zip(keys, snapshot.segments, strict=True)), above)
        return work(Text(database, snapshot, [slots[key] for key in keys]))


def _slots(database: sqlite3.Connection) -> dict[str, int]:
    is_made = database.execute("PRAGMA user_version").fetchone()[0]
    return dict(database.execute("SELECT key, slot FROM segments")) if is_made else {}


def _refresh(database: sqlite3.Connection, segments: dict[str, Segment], above: str) -> dict[str, int]:
    earlier = _slots(database)
    slots = {key: slot for key, slot in earlier.items() if key in segments}
    if slots:
        for key, table in itertools.product(earlier.keys() - slots, ("names", "speech")):
            rows = _row(earlier[key], 0), _row(earlier[key] + 1, 0)
            database.execute(f"DELETE FROM {table} WHERE rowid >= ? AND rowid < ?", rows)
    else:
        for table, definition in _TABLES.items():
            database.execute(f"DROP TABLE IF EXISTS {table}")
            database.execute(f"CREATE {definition.format(_OPTIONS)}")
        database.execute("PRAGMA user_version = 1")
    added = sum(segment.entry.files for key, segment in segments.items() if key not in slots)
    free = itertools.filterfalse(set(slots.values()).__contains__, itertools.count())
    for key, segment in segments.items():
        if key not in slots:
            slots[key] = slot = next(free)
            tags, speech = segment.texts()
            database.executemany(
                "INSERT INTO names (rowid, name, folders, tags, inside, codes, unsplit, whole, source) "
                "VALUES (?,?,?,?,?,?,?,?,?)",
                _name_rows(segment, slot, tags, above),
            )
            database.executemany(
                "INSERT INTO speech (rowid, words, source) VALUES (?,?,?)", _speech_rows(slot, speech)
            )
    if added > _MERGED_SHARE * sum(segment.entry.files for segment in segments.values()):
        for table in "names", "speech":
            database.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
    database.execute("DELETE FROM segments")
    database.executemany("INSERT INTO segments VALUES (?,?)", slots.items())
    return slots


def _row(slot: int, file: int) -> int:
    return slot << _SLOT_SHIFT | file << _FILE_SHIFT


def _name_rows(segment: Segment, slot: int, tags: list[str], above: str) -> Iterator[tuple[int | str, ...]]:
    @cache
    def split(name: str) -> tuple[str, str, str, str]:
        """Its words, what is inside them, its codes, and its terms as written if those are others."""
        (words, codes), unsplit = words_and_codes(name), terms(name)
        return (
            " ".join(words),
            " ".join(endings(words)),
            " ".join(codes),
            " ".join(unsplit) * (unsplit != words),
        )

    for number, path in enumerate(segment.stamps(np.arange(segment.entry.files))[0]):
        folders, _, name = path[len(above) :].rpartition("/")
        stem, tag = name.rpartition(".")[0] or name, tags[number]
        (own, *of_own), (around, *of_around) = split(stem), split(folders)
        others = (f" {_BREAK} ".join(filter(None, pair)) for pair in zip(of_own, of_around, strict=True))
        spellings = (" ".join(cut(line)) for line in tag.splitlines() for cut in (terms, name_terms))
        tag_terms = f" {_BREAK} ".join(dict.fromkeys(spellings))
        wholes = {name, stem, f"{fold(name)}/", f"{fold(stem)}/"}  # the slash marks a folded one
        wholes |= {f"{folders.rpartition('/')[2]}/{each}" for each in (name, stem)}
        yield _row(slot, number), own, around, tag_terms, *others, " ".join(map(whole_term, wholes)), tag


def _speech_rows(slot: int, speech: list[list[Sentence]]) -> Iterator[tuple[int, str, str]]:
    for file, sentences in enumerate(speech):
        for number, own in enumerate(sentences):
            following: Sentence = []
            for later in sentences[number + 1 : number + 1 + _RUN_ON_WORDS]:
                if later[0]["start"] - (following or own)[-1]["end"] > _RUN_ON_SECONDS:
                    break
                following += later[: _RUN_ON_WORDS - len(following)]
            words = as_spoken(terms(" ".join(each["word"] for each in own + following)))
            yield _row(slot, file) + number, " ".join(words), json.dumps([own, following])
