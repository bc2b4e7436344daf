"""What Sonant made of each book in one place, so that it replaces only what it can make again."""

import hashlib
import io
import json
import os
import re
import unicodedata
import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import BinaryIO, Self, cast

import numpy as np

from sonant.book.model import Book
from sonant.files.atomic import atomic_write

# Phrases of two words would not do: a long book has half of those of any short one.
PHRASE_WORDS = 3
SAMPLED_PHRASES = 256

_WORD = re.compile(r"[\w\u0900-\u0963]+")  # `\w` leaves out Hindi's vowel signs


@dataclass
class MadeFile:
    name: str
    digest: str
    chapters: list[int]


@dataclass
class BookRecord:
    """One book's entry in a ledger."""

    title: str
    source: str | None
    """The book's file, relative to the ledger, so that the two can move together."""
    text_digest: str
    sample: list[int]
    """The lowest hashes of its phrases, which tell a corrected text from another book."""
    files: list[MadeFile] = field(default_factory=list)
    recordings: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, fields: dict[str, object]) -> Self:
        record = cls(**fields)  # type: ignore[arg-type]
        record.files = [MadeFile(**each) for each in record.files]  # type: ignore[arg-type]
        return record


class Ledger:
    """The file `books.json` in a recordings folder, opened for one book.

    An earlier book is this one if it has the same title and either the same text, or the same source file
    and at least half of its phrases still in the text.
    """

    def __init__(self, folder: Path, book: Book) -> None:
        self._path = folder / "books.json"
        text = "\n\n".join(chapter.text for chapter in book.chapters)
        self._phrases = np.unique(np.fromiter(_phrase_hashes(text), np.uint32))
        source = os.path.relpath(book.path.resolve(), folder.resolve()) if book.path else None
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
        self._own = BookRecord(book.title, source, digest, self._phrases[:SAMPLED_PHRASES].tolist())
        self.load()

    def load(self) -> None:
        """Read the file as it is now, and find this book's entries in it."""
        own = self._own
        own.files, own.recordings = [], []
        self._others: list[BookRecord] = []
        for earlier in self._read():
            kept = np.isin(earlier.sample, self._phrases).sum()
            is_corrected = earlier.source == own.source and 2 * kept >= len(earlier.sample)
            if earlier.title == own.title and (earlier.text_digest == own.text_digest or is_corrected):
                own.files += earlier.files
                own.recordings += earlier.recordings
            else:
                self._others.append(earlier)

    def made(self, path: Path) -> MadeFile | None:
        """The file's entry, if Sonant made it of this book and nobody has changed or renamed it since."""
        named = [each for each in self._own.files if _name_key(each.name) == _name_key(path.name)]
        if not named:
            return None
        with path.open("rb") as file:
            digest = _digest(file)
        return next((each for each in named if each.digest == digest), None)

    def add_file(self, name: str, content: BinaryIO, chapters: list[int]) -> None:
        """Call it before the file takes its name, so that a run that is killed in between can resume."""
        if (made := MadeFile(name, _digest(content), chapters)) not in self._own.files:
            self._own.files.append(made)
            self._save()

    def add_recordings(self, names: set[str]) -> None:
        self._own.recordings = sorted(names.union(self._own.recordings))
        self._save()

    def keep_recordings(self, names: set[str]) -> None:
        """Delete this book's other recordings, unless another book uses them too."""
        for name in set(self._own.recordings).difference(names, *(each.recordings for each in self._others)):
            self._path.with_name(name).unlink(missing_ok=True)
        self._own.recordings = sorted(names)
        self._save()

    def _read(self) -> list[BookRecord]:
        try:
            return [BookRecord.from_json(each) for each in json.loads(self._path.read_bytes())]
        except (FileNotFoundError, ValueError, TypeError):
            return []  # then nothing is known to be ours, and so nothing is replaced

    def _save(self) -> None:
        with atomic_write(self._path) as file:
            file.write(json.dumps([asdict(each) for each in (*self._others, self._own)]).encode())


def _phrase_hashes(text: str) -> Iterator[int]:
    phrase: deque[bytes] = deque(maxlen=PHRASE_WORDS)
    for word in _WORD.finditer(text):
        phrase.append(word[0].encode())
        yield zlib.crc32(b" ".join(phrase))


def _name_key(name: str) -> str:
    """The same for all spellings that a disk may take for one name."""
    return unicodedata.normalize("NFC", name).casefold()


def _digest(file: BinaryIO) -> str:
    file.seek(0)
    return hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()
