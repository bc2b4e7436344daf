"""The published dictionaries, compiled once into one SQLite file: parsing them at each start is too slow."""

import logging
import sqlite3
import threading
from contextlib import closing
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from sonant.errors import Unavailable
from sonant.files.atomic import atomic_write
from sonant.settings import Settings

# It names the releases that pyproject.toml pins. Change it with them, or with the table.
FILE_NAME = "english-misaki0.7.4-gruut2.0.1.sqlite"

log = logging.getLogger("sonant")
_lock = threading.Lock()
_home: Path | None = None


def use_store(home: Path | None) -> None:
    """Look for the compiled dictionary in this model store, if it has not been opened yet."""
    global _home
    _home = home


def prepare(home: Path | None = None) -> Path:
    """The compiled dictionary in the store `home`, made first if it is missing or damaged."""
    path = _path(home)
    if not _is_whole(path, "PRAGMA quick_check"):
        _write(path)
    return path


def load() -> None:
    """Open the dictionary now, and not at the first word. It is compiled if it is missing."""
    with _lock:
        _database()


def listed(word: str) -> dict[str, str]:
    """What each source has for exactly this spelling, by the source's name."""
    with _lock:
        return dict(_database().execute("SELECT source, entry FROM words WHERE word = ?", (word,)))


@cache
def _database() -> sqlite3.Connection:
    path = _path(_home)
    if not _is_whole(path, "SELECT 'ok' FROM words LIMIT 1"):
        try:
            _write(path)
        except OSError as error:  # a read-only store still speaks, and says the same
            log.warning("Cannot keep the dictionary (%s), so each start compiles it. Set SONANT_HOME.", error)
            return _compile()
    return _open(path)


def _path(home: Path | None) -> Path:
    home = home or Settings().home or platformdirs.user_cache_path("sonant")
    return home.expanduser().absolute() / "dictionary" / FILE_NAME


def _open(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(_uri(path), uri=True, check_same_thread=False)


def _uri(path: Path) -> str:
    return f"{path.as_uri()}?mode=ro&immutable=1"


def _is_whole(path: Path, check: str) -> bool:
    try:
        with closing(_open(path)) as database:
            database.execute("SELECT word FROM words LIMIT 1")
            return bool(database.execute(check).fetchone() == ("ok",))
    except sqlite3.DatabaseError:
        return False


def _write(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file, closing(_compile()) as database:
        file.write(database.serialize())


def _compile() -> sqlite3.Connection:
    """SQLite does all the work, which is quicker than Python and leaves the GIL to other threads."""
    database = sqlite3.connect(":memory:", uri=True, check_same_thread=False, isolation_level=None)
    database.execute("CREATE TABLE words (word, source, entry, PRIMARY KEY (word, source)) WITHOUT ROWID")
    for source in "us_gold", "us_silver", "gb_gold", "gb_silver":
        entries = _data("misaki", f"data/{source}.json").read_text("utf-8")
        database.execute(
            "INSERT OR REPLACE INTO words SELECT key, ?, value FROM json_each(?)", (source, entries)
        )
    database.execute("ATTACH ? AS cmu", (_uri(_data("gruut_lang_en", "lexicon.db")),))
    database.execute(
        "INSERT OR IGNORE INTO words "
        "SELECT word, 'cmu', phonemes FROM cmu.word_phonemes ORDER BY word, pron_order, id"
    )
    database.execute("DETACH cmu")
    return database


def _data(package: str, name: str) -> Path:
    """A file of a package, whose code is never run."""
    spec = find_spec(package)
    if not spec or not spec.origin:
        raise Unavailable(f"The dictionary in the package {package} is missing. Reinstall sonant.")
    return Path(spec.origin).parent / name
