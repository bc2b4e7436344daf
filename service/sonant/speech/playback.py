"""Playing speech on the default output while the rest is being made."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from queue import Empty, Queue
from threading import Event, Thread

from sonant.errors import Unavailable
from sonant.speech.results import Chunk

CHUNKS_AHEAD = 3
BLOCK_SAMPLES = 2400  # Ctrl-C is noticed between blocks


def play(
    chunks: Iterator[Chunk], sample_rate: int, check: Callable[[], None] = lambda: None
) -> Iterator[Chunk]:
    """Yields each chunk once it has been played. `check` is called between blocks, and may raise to stop."""
    try:
        import sounddevice
    except OSError:
        raise Unavailable(
            "Playing needs PortAudio (on Debian: apt install libportaudio2). Or write the speech to a file."
        ) from None
    try:
        with (
            sounddevice.OutputStream(sample_rate, channels=1, dtype="float32") as speaker,
            closing(_made_ahead(chunks)) as made,
        ):
            for chunk in made:
                for start in range(0, len(chunk.samples), BLOCK_SAMPLES):
                    check()
                    speaker.write(chunk.samples[start : start + BLOCK_SAMPLES])
                yield chunk
    except sounddevice.PortAudioError as error:
        raise Unavailable(f"No sound device could play the speech ({error}). Write it to a file.") from None


def _made_ahead(chunks: Iterator[Chunk]) -> Generator[Chunk, None, None]:
    stopped = Event()
    made: Queue[Chunk | Exception | None] = Queue(CHUNKS_AHEAD)

    def make() -> None:
        try:
            for chunk in chunks:
                made.put(chunk)
                if stopped.is_set():
                    break
            made.put(None)
        except Exception as error:  # noqa: BLE001 - it is raised where the chunks are played
            made.put(error)

    Thread(target=make, daemon=True).start()  # Ctrl-C must not wait for it: it may be waiting for text
    try:
        while item := made.get():
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        stopped.set()
        with suppress(Empty):  # or the thread would wait for room forever
            while True:
                made.get_nowait()
