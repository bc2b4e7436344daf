"""Playing speech on the default output while the rest is being made."""

from collections.abc import Iterator
from queue import Queue
from threading import Thread

from sonant.errors import Unavailable
from sonant.speech.results import Chunk

CHUNKS_AHEAD = 3
BLOCK_SAMPLES = 2400  # Ctrl-C is noticed between blocks


def play(chunks: Iterator[Chunk], sample_rate: int) -> Iterator[Chunk]:
    """Yields each chunk once it has been played."""
    try:
        import sounddevice
    except OSError:
        raise Unavailable(
            "Playing needs PortAudio (on Debian: apt install libportaudio2). Or write a file with -o."
        ) from None
    try:
        with sounddevice.OutputStream(sample_rate, channels=1, dtype="float32") as speaker:
            for chunk in _made_ahead(chunks):
                for start in range(0, len(chunk.samples), BLOCK_SAMPLES):
                    speaker.write(chunk.samples[start : start + BLOCK_SAMPLES])
                yield chunk
    except sounddevice.PortAudioError as error:
        raise Unavailable(f"No sound device could play the speech ({error}). Write a file with -o.") from None


def _made_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    made: Queue[Chunk | Exception | None] = Queue(CHUNKS_AHEAD)

    def make() -> None:
        try:
            for chunk in chunks:
                made.put(chunk)
            made.put(None)
        except Exception as error:  # noqa: BLE001 - it is raised where the chunks are played
            made.put(error)

    Thread(target=make, daemon=True).start()  # Ctrl-C must not wait for it: it may be waiting for text
    while item := made.get():
        if isinstance(item, Exception):
            raise item
        yield item
