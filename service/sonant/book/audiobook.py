"""A book to an audiobook: plan every part, record those that are not yet on disk, then bind them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sonant.book import script
from sonant.book.model import Book, Chapter
from sonant.book.reading import read_book
from sonant.errors import InvalidInput, Unavailable

if TYPE_CHECKING:
    from sonant.book.narrator import Narrator
    from sonant.book.recording import Part
    from sonant.speech import Synthesizer

Progress = Callable[[int, int], None]

M4B_SUFFIXES = (".m4b", ".m4a")
M4B_SAMPLE_RATE, M4B_BITRATE = 24_000, 64
# ACX's rules: this rate and bit rate, and from 1 to 5 s of quiet at each end of a file.
MP3_SAMPLE_RATE, MP3_BITRATE, MP3_LEAD_SECONDS, MP3_TAIL_SECONDS = 44_100, 192, 0.95, 1.0
CHAPTER_GAP_SECONDS = 2.0
PART_GAP_SECONDS = 0.4  # with the quiet that ends a text, and the codec's, a paragraph's pause
_AUDIO_SUFFIXES = (".mp3", ".wav", ".flac", ".opus", ".ogg", ".aac", ".mp4", ".pcm", ".zip")


@dataclass(frozen=True)
class Audiobook:
    files: tuple[Path, ...]
    duration: float
    """In seconds."""
    voice: str
    spoken: tuple[int, ...]
    """The chapters for which this run made speech. The rest came from `recordings`."""
    recordings: Path
    """The folder that lets a run resume. It is safe to delete."""


def make_audiobook(
    book: Book | str | Path,
    output: str | Path,
    *,
    chapters: Iterable[int] | None = None,
    voice: str | None = None,
    speed: float = 1.0,
    language: str | None = None,
    lexicon: Mapping[str, str] | None = None,
    loudness: float | None = None,
    bitrate: int | None = None,
    synthesizer: "Synthesizer | None" = None,
    progress: Progress | None = None,
) -> Audiobook:
    """Speak a book into an `.m4b` file, or into a folder with an MP3 for each chapter.

    `progress(done, total)` counts the characters that this run has to speak. Bad input raises before any
    speech is made, and `output` is not touched until all of it is.
    """
    from sonant.book import binding
    from sonant.book.cover import as_cover
    from sonant.book.narrator import Narrator, cast
    from sonant.book.recording import Recorder
    from sonant.speech import Synthesizer
    from sonant.speech.formats import Encoding
    from sonant.speech.loudness import DEFAULT_LUFS

    book, output = book if isinstance(book, Book) else read_book(book), Path(output)
    chosen, is_folder = book.select(chapters), _is_folder(output)
    if is_folder:
        encoding = Encoding.named("mp3", MP3_SAMPLE_RATE, MP3_BITRATE if bitrate is None else bitrate)
    else:
        encoding = Encoding.named("aac", M4B_SAMPLE_RATE, M4B_BITRATE if bitrate is None else bitrate)
    synthesizer = synthesizer or Synthesizer()
    loudness = DEFAULT_LUFS if loudness is None else loudness
    narrator = Narrator(synthesizer, *cast(book, synthesizer, voice, language), speed, loudness, lexicon)
    narrator.speak("One.", encoding.sample_rate)  # checks every option, and speaks nothing until it is read
    cover = as_cover(book.cover) if book.cover else None
    edition = binding.Edition(book, cover, narrator.language_code, encoding.sample_rate)

    folder = output / ".recordings" if is_folder else output.with_name(f".{output.name}.recordings")
    recorder = Recorder(narrator, encoding, folder)
    plans = _plan(chosen, narrator, is_folder)
    paths = {part: recorder.path_of(part) for parts in plans for part in parts}
    with _sole_use(folder, output):
        missing = {part: path for part, path in paths.items() if not path.exists()}
        recorder.record_all(missing, progress or (lambda done, total: None))
        recordings = [
            (chapter, [paths[part] for part in parts]) for chapter, parts in zip(chosen, plans, strict=True)
        ]
        if is_folder:
            files = tuple(output / binding.mp3_name(chapter, len(book.chapters)) for chapter in chosen)
            duration = binding.write_mp3s(files, edition, recordings)
        else:
            files, duration = (output,), binding.write_m4b(output, edition, recordings)
        if len(chosen) == len(book.chapters):
            for outdated in {*folder.glob("*.speech"), *folder.glob("*.part")} - set(paths.values()):
                outdated.unlink()
    spoken = (chapter.number for chapter, parts in zip(chosen, plans, strict=True) if missing.keys() & parts)
    return Audiobook(files, duration, narrator.voice, tuple(spoken), folder)


def _is_folder(output: Path) -> bool:
    suffix = output.suffix.lower()
    if output.is_dir():
        return True
    if suffix in M4B_SUFFIXES:
        if not output.parent.is_dir():
            raise InvalidInput(f"There is no folder {output.parent} to put {output.name} in. Make it first.")
        return False
    if output.exists() or suffix in _AUDIO_SUFFIXES or str(output) == "-":
        raise InvalidInput(f"Cannot write a book to {output}. Name an .m4b file, or a folder for MP3s.")
    return True


def _plan(chapters: tuple[Chapter, ...], narrator: "Narrator", is_folder: bool) -> list[list["Part"]]:
    from sonant.book.recording import Part

    lead, tail = (MP3_LEAD_SECONDS, MP3_TAIL_SECONDS) if is_folder else (0.0, CHAPTER_GAP_SECONDS)
    gap = PART_GAP_SECONDS / narrator.speed
    return [
        [
            Part(
                text, lead if n == 1 else 0.0, tail if n == len(texts) else gap, is_folder and len(texts) == 1
            )
            for n, text in enumerate(texts, 1)
        ]
        for texts in _scripts(chapters, narrator)
    ]


def _scripts(chapters: tuple[Chapter, ...], narrator: "Narrator") -> list[list[str]]:
    """A Greek epigraph must not stop a book, though a Greek book should be refused."""
    scripts = [list(script.parts(chapter.paragraphs)) for chapter in chapters]
    texts = [text for parts in scripts for text in parts]
    refused = {text: error for text in texts if (error := narrator.refusal(text))}
    if 2 * sum(map(len, refused)) > sum(map(len, texts)):
        raise next(iter(refused.values()))
    return [
        [script.in_latin_letters(text) if text in refused else text for text in parts] for parts in scripts
    ]


@contextmanager
def _sole_use(folder: Path, output: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(blocking=False)
    except Timeout:
        raise Unavailable(f"Another run is making {output}. Wait for it, or name another output.") from None
    with lock:
        yield
