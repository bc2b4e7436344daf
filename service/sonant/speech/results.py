"""What the synthesizer gives back."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from sonant.files.atomic import atomic_write
from sonant.speech.formats import Encoding, StreamEncoder, format_of
from sonant.speech.formats import Samples as Samples


@dataclass(frozen=True, slots=True)
class WordTime:
    """A word as written, `offset` characters into the text. Times are seconds from the speech's start."""

    word: str
    start: float
    end: float
    offset: int
    caption: str
    """The word with its punctuation and any space before it, so that captions join into the text."""
    ends_sentence: bool


@dataclass(frozen=True, eq=False)
class Chunk:
    """Mono audio, and the words that end in it."""

    samples: Samples
    sample_rate: int
    words: tuple[WordTime, ...]

    @property
    def duration(self) -> float:
        return len(self.samples) / self.sample_rate


class Speech(Chunk):
    """All of a text's chunks, joined."""

    def save(self, path: str | Path, *, bitrate: int | None = None) -> None:
        """Write an audio file, in the format that the name's suffix stands for. `bitrate` is in kbit/s."""
        encoding = Encoding.named(format_of(Path(path)), self.sample_rate, bitrate)
        with atomic_write(Path(path)) as file, encoding.open(file) as write:
            write(self.samples)


def encode_stream(
    chunks: Iterable[Chunk | None], encoding: Encoding
) -> Iterator[tuple[bytes, tuple[WordTime, ...]]]:
    """Each chunk's bytes and words, then whatever the encoder still holds. None, for no chunk, is empty."""
    with closing(StreamEncoder(encoding)) as encoder:
        for chunk in chunks:
            yield (encoder.encode(chunk.samples), chunk.words) if chunk else (b"", ())
        if rest := encoder.close():
            yield rest, ()
