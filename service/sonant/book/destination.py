"""Where an audiobook goes. A file of the user's that was not named as the output is never replaced."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sonant.book.model import Book, Chapter
from sonant.errors import InvalidInput, Unavailable

M4B_SUFFIXES = (".m4b", ".m4a")
MAX_NAME_BYTES = 120
MAKER = "Sonant"  # in an MP3's `encoded_by` tag

_NOT_IN_NAMES = re.compile(r'[<>"/\\|?*:]')  # on any system to which the files may be copied


class Destination:
    """An M4B file, or a folder with an MP3 for each chapter."""

    def __init__(self, path: Path, book: Book) -> None:
        self.path, self._book = path, book
        self.is_folder = _is_folder(path)
        self.recordings = path / ".recordings" if self.is_folder else _recordings_beside(path)
        if book.path and path.exists() and path.resolve() == book.path:
            raise InvalidInput(f"{path} is the book itself. Name another output.")

    def files(self, chapters: Sequence[Chapter]) -> tuple[Path, ...]:
        if not self.is_folder:
            return (self.path,)
        count = len(self._book.chapters)
        files = tuple(self.path / _mp3_name(chapter.number, count, chapter.title) for chapter in chapters)
        for file in files:
            if file.exists() and self._chapter_in(file) is None:
                raise InvalidInput(
                    f"{file} exists, and is not a chapter that Sonant made of this book. Move it, or name "
                    "another folder."
                )
        return files

    def set_aside_outdated(self, chapters: Sequence[Chapter]) -> None:
        """Move among the recordings the MP3s of chapters that have since been renamed or renumbered."""
        count, numbers = len(self._book.chapters), {chapter.number for chapter in chapters}
        current = [self.path / _mp3_name(each.number, count, each.title) for each in self._book.chapters]
        inodes = {file.stat().st_ino for file in current if file.exists()}  # a disk may respell a name
        for file in list(self.path.glob("[0-9]*.mp3")):
            number = file.is_file() and file.stat().st_ino not in inodes and self._chapter_in(file)
            if number and (number in numbers or len(numbers) == count):
                file.replace(self.recordings / f"{file.name}.outdated")

    @contextmanager
    def sole_use(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        self.recordings.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.recordings / "lock").acquire(blocking=False)
        except Timeout:
            raise Unavailable(
                f"Another run is making {self.path}. Wait for it, or name another output."
            ) from None
        with lock:
            yield

    def _chapter_in(self, file: Path) -> int | None:
        """The number of the chapter, if Sonant made the file of this book and gave it that name."""
        import av

        try:
            with file.open("rb") as data, av.open(data, "r", "mp3", metadata_errors="replace") as container:
                tags = dict(container.metadata)
        except (av.FFmpegError, OSError):
            return None
        track = re.fullmatch(r"(\d{1,9})/(\d{1,9})", tags.get("track", ""))
        if not track or (tags.get("encoded_by"), tags.get("album", "")) != (MAKER, self._book.title):
            return None
        name = _mp3_name(int(track[1]), int(track[2]), tags.get("title", ""))
        return int(track[1]) if (self.path / name).exists() and file.samefile(self.path / name) else None


def default_output(source: Path) -> Path:
    """In the working folder, named for the book's file. It may replace only what has its recordings."""
    output = Path(f"{source.absolute().stem}.m4b")
    if output.exists() and not _recordings_beside(output).is_dir():
        raise InvalidInput(f"{output} exists. To replace it, name it with -o; or name another file.")
    return output


def _recordings_beside(file: Path) -> Path:
    return file.with_name(f".{file.name}.recordings")


def _is_folder(output: Path) -> bool:
    from sonant.files.folders import is_named_as_recording

    if output.is_dir():
        return True
    if output.suffix.lower() in M4B_SUFFIXES:
        if not output.parent.is_dir():
            raise InvalidInput(f"There is no folder {output.parent} to put {output.name} in. Make it first.")
        return False
    is_named_as_file = is_named_as_recording(output.name) or output.suffix.lower() in (
        ".pcm",
        ".zip",
        ".epub",
    )
    if output.exists() or is_named_as_file or str(output) == "-":
        raise InvalidInput(f"Cannot write a book to {output}. Name an .m4b file, or a folder for MP3s.")
    return True


def _mp3_name(number: int, count: int, title: str) -> str:
    """It starts with the chapter's number, so it sorts in order, and is never hidden or an option."""
    title = _NOT_IN_NAMES.sub(" ", title.replace(": ", " - "))
    title = " ".join("".join(" " if unicodedata.category(c)[0] == "C" else c for c in title).split())
    title = title.encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    return f"{number:0{max(2, len(str(count)))}} {title}".rstrip(". ") + ".mp3"
